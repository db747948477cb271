// Nanoseconds per frame for Strobo's unwinder and for libunwind, on the same stacks in the same run.
//
//   unwind_bench [DEPTH]    prints lines of: NAME NS_PER_FRAME
#define UNW_LOCAL_ONLY
#include <libunwind.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "unwind/walker.h"

namespace {

using namespace strobo::unwind;  // NOLINT(google-build-using-namespace)

constexpr int kDistinctFrames = 256, kRounds = 25, kWalksPerRound = 20;
constexpr size_t kMaxFrames = 4096;

// The modules that the program started with, which are all that these stacks pass through.
class Process final : public AddressSpace {
 public:
  Process() { dl_iterate_phdr(add, &modules_); }

  // Slots of the global offset table are the only reads that are not in place.
  size_t read(uint64_t address, void* out, size_t size) override {
    std::copy_n(reinterpret_cast<const char*>(address), size, static_cast<char*>(out));
    return size;
  }
  size_t read_stack(uint64_t, void*, size_t) override { return 0; }
  bool still_loaded(uint32_t) override { return true; }

  bool find_module(uint64_t address, ModuleTables& module) override {
    const auto found = std::ranges::find_if(modules_, [&](const auto& each) { return each.code.contains(address); });
    if (found != modules_.end()) module = *found;
    return found != modules_.end();
  }

 private:
  static int add(dl_phdr_info* info, size_t, void* list) {
    auto& modules = *static_cast<std::vector<ModuleTables>*>(list);
    ModuleTables module{.id = static_cast<uint32_t>(modules.size() + 1), .permanent = true};
    const std::span segments(info->dlpi_phdr, info->dlpi_phnum);
    for (const auto& segment : segments) {
      if (segment.p_type == PT_GNU_EH_FRAME) module.eh_frame_hdr = info->dlpi_addr + segment.p_vaddr;
    }
    for (const auto& segment : segments) {
      const Range range{info->dlpi_addr + segment.p_vaddr, info->dlpi_addr + segment.p_vaddr + segment.p_memsz};
      if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0) module.code = range;
      if (segment.p_type == PT_LOAD && range.contains(module.eh_frame_hdr)) module.tables = range;
    }
    modules.push_back(module);
    return 0;
  }

  std::vector<ModuleTables> modules_;
};

struct Contender {
  const char* name;
  bool same_stack;  // Or each round has other frames than the last.
  std::function<size_t()> walk;
  std::function<void()> prepare = [] {};
  std::vector<double> ns_per_frame{};
};

Contender* current = nullptr;
size_t depth = 512;

[[noreturn]] void fail(const char* what) {
  std::fprintf(stderr, "unwind_bench: %s\n", what);
  std::exit(1);
}

[[gnu::noinline]] void measure() {
  using Clock = std::chrono::steady_clock;
  current->prepare();
  const auto start = Clock::now();
  const size_t frames = current->walk();
  const std::chrono::duration<double, std::nano> time = Clock::now() - start;
  if (frames < depth) fail("a walk stopped short");
  current->ns_per_frame.push_back(time.count() / frames);
}

using Level = void (*)(size_t);
extern const std::array<Level, kDistinctFrames> levels;

template <int N>
[[gnu::noinline]] void level(size_t remaining) {
  std::array<volatile char, 32 + N % 7 * 24> frame;
  frame[0] = static_cast<char>(N);
  remaining > 0 ? levels[(N + 1) % kDistinctFrames](remaining - 1) : measure();
  frame[1] = frame[0];
}

template <int... N>
constexpr std::array<Level, kDistinctFrames> make_levels(std::integer_sequence<int, N...>) {
  return {level<N>...};
}
const std::array<Level, kDistinctFrames> levels = make_levels(std::make_integer_sequence<int, kDistinctFrames>{});

[[gnu::noinline]] size_t walk_from_here(Walker& walker, Process& process, uint64_t stack_end) {
  uint64_t pc = 0, sp = 0, fp = 0;
  asm volatile("mov %%rbp, %2; mov %%rsp, %1; lea 0(%%rip), %0" : "=a"(pc), "=c"(sp), "=d"(fp));
  WalkRequest request{.mapped_stack = {sp, stack_end}, .own_thread = true};
  request.registers.set(Registers::kPc, pc);
  request.registers.set(Registers::kSp, sp);
  request.registers.set(Registers::kFp, fp);
  const Walk walk = walker.walk(request, process);
  if (walk.end != WalkEnd::kRoot) fail("Strobo's walk did not reach the root");
  return walk.frames.size();
}

size_t walk_with_unw_step() {
  unw_context_t context;
  unw_cursor_t cursor;
  unw_getcontext(&context);
  unw_init_local(&cursor, &context);
  size_t frames = 1;
  while (unw_step(&cursor) > 0) ++frames;
  return frames;
}

RuleCache shared_cache, cleared_cache;

}  // namespace

int main(int argc, char** argv) {
  if (argc > 1) depth = std::strtoul(argv[1], nullptr, 10);
  if (depth < 1 || depth > kMaxFrames - 64) fail("DEPTH must be from 1 to 4032");

  Process process;
  const auto make_walker = [](RuleCache& cache) {
    return Walker(cache, kMaxFrames, operator new(Walker::memory_needed(kMaxFrames), std::align_val_t{64}));
  };
  Walker reused = make_walker(shared_cache), changing = make_walker(shared_cache), cold = make_walker(cleared_cache);
  const auto with = [&](Walker& walker) {
    return [&] { return walk_from_here(walker, process, reinterpret_cast<uint64_t>(argv)); };
  };
  std::vector<void*> addresses(kMaxFrames);
  std::array<Contender, 5> contenders = {{
      {"strobo_reused", true, with(reused)},
      {"strobo_changing", false, with(changing)},
      {"strobo_cold", false, with(cold), [] { cleared_cache.clear(); }},
      {"unw_backtrace", false, [&] { return static_cast<size_t>(unw_backtrace(addresses.data(), kMaxFrames)); }},
      {"unw_step", false, walk_with_unw_step},
  }};

  // In short turns, so that a noisy machine slows them all alike.
  for (int round = 0; round < kRounds; ++round) {
    for (Contender& contender : contenders) {
      current = &contender;
      for (int i = 0; i < kWalksPerRound; ++i) levels[contender.same_stack ? 0 : i * 37 % kDistinctFrames](depth - 1);
    }
  }
  for (Contender& contender : contenders) {
    std::ranges::sort(contender.ns_per_frame);
    std::printf("%s %.2f\n", contender.name, contender.ns_per_frame[kRounds * kWalksPerRound / 2]);
  }
}
