// Whole walks of this process.
#include "unwind/walker.h"

#include <alloca.h>
#include <gtest/gtest.h>
#include <sys/mman.h>

#include <algorithm>
#include <csignal>
#include <functional>
#include <memory>
#include <random>
#include <vector>

#include "unwind/assembly.h"
#include "unwind/live_process.h"
#include "unwind/owned_walker.h"
#include "unwind/plugin.h"
#include "unwind/single_stepping.h"

namespace strobo::unwind {
namespace {

volatile int sink = 0;

// Calls `use` with a request for this very frame.
[[gnu::noinline]] void at_this_frame(const std::function<void(const WalkRequest&)>& use) {
  thread_local const Range stack = stack_of_this_thread();
  ucontext_t context{};
  getcontext(&context);
  WalkRequest request{.registers = registers_of(context), .own_thread = true};
  const uint64_t sp = request.registers.values[Registers::kSp];
  if (stack.contains(sp)) request.mapped_stack = {sp, stack.end};
  use(request);
  sink = 0;
}

class Live : public testing::Test {
 protected:
  LiveProcess process_;
  std::unique_ptr<RuleCache> cache_ = std::make_unique<RuleCache>();
};

[[gnu::noinline]] void descend(size_t depth, const std::function<void()>& at_bottom) {
  depth == 0 ? at_bottom() : descend(depth - 1, at_bottom);
  sink = 0;
}

void run_on_large_stack(std::function<void()> function) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 64 << 20);
  const auto run = [](void* argument) -> void* { return (*static_cast<std::function<void()>*>(argument))(), nullptr; };
  pthread_t thread{};
  ASSERT_EQ(pthread_create(&thread, &attributes, run, &function), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

// What a walker with room for `max_frames` is to make of `whole`.
Addresses both_ends(Addresses whole, size_t max_frames) {
  if (whole.size() <= max_frames) return whole;
  const auto inner = static_cast<ptrdiff_t>(max_frames / 2), outer = static_cast<ptrdiff_t>(max_frames) - inner - 1;
  whole.insert(whole.erase(whole.begin() + outer, whole.end() - inner), kOmittedFrames);
  return whole;
}

TEST_F(Live, KeepsBothEndsOfAHundredThousandFrames) {
  const auto check = [&](const WalkRequest& request) {
    const Addresses whole = addresses_of(OwnedWalker(*cache_, 101'000).walk(request, process_));
    ASSERT_GT(whole.size(), 100'000U);
    for (const size_t max_frames : {size_t{16}, size_t{17}, size_t{4096}, whole.size() - 1, whole.size()}) {
      OwnedWalker walker(*cache_, max_frames);
      const Walk walk = walker.walk(request, process_);
      EXPECT_EQ(walk.end, WalkEnd::kRoot);
      EXPECT_TRUE(addresses_of(walk) == both_ends(whole, max_frames)) << max_frames;
      EXPECT_EQ(walker.walk(request, process_).unchanged, max_frames);
    }
  };
  run_on_large_stack([&] { descend(100'000, [&] { at_this_frame(check); }); });
}

TEST_F(Live, WalksOnlyWhatHasChanged) {
  OwnedWalker walker(*cache_, 4096);
  descend(500, [&] {
    at_this_frame([&](const WalkRequest& request) {
      EXPECT_GT(walker.walk(request, process_).steps, 500U);
      const Walk again = walker.walk(request, process_);
      EXPECT_EQ(again.steps, 1U);
      EXPECT_EQ(again.table_lookups, 0U);
      EXPECT_EQ(again.unchanged, again.frames.size());
      EXPECT_EQ(OwnedWalker(*cache_, 4096).walk(request, process_).table_lookups, 0U);
    });
  });
}

// Calls at random through frames of every shape. Their sizes are few, so that a frame often comes to lie exactly where
// another did, beneath other callers.
class Wanderer {
 public:
  Wanderer(unsigned seed, const Plugin& plugin, std::function<void()> visit)
      : random_(seed), plugin_descend_(plugin.find<void(int, void (*)())>("descend")), visit_(std::move(visit)) {
    instance = this;
    struct sigaction action{};
    action.sa_handler = [](int) { wander(); };
    action.sa_flags = SA_NODEFER;
    sigaction(SIGUSR1, &action, &previous_action_);
  }
  Wanderer(const Wanderer&) = delete;
  Wanderer& operator=(const Wanderer&) = delete;
  ~Wanderer() { sigaction(SIGUSR1, &previous_action_, nullptr); }

  [[gnu::noinline]] static void wander() {
    Wanderer& self = *instance;
    ++self.depth_;
    for (int turn = 0; turn < 3 && self.pick(self.depth_ + 4) < 4; ++turn) self.call_one();
    if (self.pick(2) == 0) self.visit_();
    --self.depth_;
  }

 private:
  static void use(void* memory) { asm volatile("" : : "r"(memory) : "memory"); }

  using Function = void (*)();

  // Most frames call one another directly, so that old slots often survive between new ones.
  [[gnu::noinline]] static Function next() {
    static constexpr std::array<Function, 10> kAll = {
        plain<8, 0>, plain<8, 1>,           plain<24, 0>,          plain<256, 0>, with_alloca,
        with_alloca, realigned_with_alloca, realigned_with_alloca, wander,        wander};
    return kAll[instance->pick(kAll.size())];
  }

  template <size_t Size, int Variant>
  [[gnu::noinline]] static void plain() {
    std::array<char, Size> untouched;
    use(&untouched);
    next()();
    sink = Variant;
  }

  // Such a frame ends in the same place wherever it begins.
  static size_t to_boundary(const void* frame) { return reinterpret_cast<uintptr_t>(frame) % 1024 + 16; }

  [[gnu::noinline]] static void with_alloca() {
    use(alloca(to_boundary(__builtin_frame_address(0))));
    for (int turn = 0; turn == 0 || instance->pick(8) == 0; ++turn) next()();
    sink = 0;
  }

  [[gnu::noinline]] static void realigned_with_alloca() {
    alignas(256) std::array<char, 256> buffer;
    use(&buffer);
    use(alloca(to_boundary(&buffer)));
    next()();
    sink = 0;
  }

  void call_one() {
    switch (pick(48)) {
      case 0:
        raise(SIGUSR1);
        return;
      case 1:
        return frame_in_saved_register(wander, 0);
      case 2:
        return frame_in_memory(wander, 0);
      case 3:
        return without_tables(wander, pick(2));
      case 4:
      case 5:
        return plugin_descend_(static_cast<int>(pick(3)), wander);
      default:
        return next()();
    }
  }

  unsigned pick(unsigned count) { return random_() % count; }

  static inline Wanderer* instance = nullptr;
  std::mt19937 random_;
  void (*plugin_descend_)(int, void (*)());
  std::function<void()> visit_;
  unsigned depth_ = 0;
  struct sigaction previous_action_{};
};

TEST_F(Live, AReusedWalkEqualsAFreshOne) {
  struct Reused {
    size_t max_frames;
    bool in_place;
    OwnedWalker walker;
    Addresses previous;
  };
  std::array<Reused, 3> all = {{{1024, true, OwnedWalker(*cache_, 1024)},
                                {24, true, OwnedWalker(*cache_, 24)},
                                {1024, false, OwnedWalker(*cache_, 1024)}}};
  size_t walks = 0, joined = 0;
  const auto check = [&](const WalkRequest& request) {
    OwnedWalker unused(*cache_, 1024);
    const Walk fresh = unused.walk(request, process_);
    ASSERT_EQ(fresh.end, WalkEnd::kRoot);
    for (auto& [max_frames, in_place, walker, previous] : all) {
      const Walk walk = walker.walk(in_place ? request : WalkRequest{.registers = request.registers}, process_);
      ASSERT_EQ(walk.end, WalkEnd::kRoot);
      ASSERT_EQ(addresses_of(walk), both_ends(addresses_of(fresh), max_frames));
      ASSERT_EQ(walk.unchanged, std::ranges::mismatch(previous, walk.frames).in1 - previous.begin());
      previous = addresses_of(walk);
      joined += walk.steps < fresh.steps ? 1 : 0;
      ++walks;
    }
  };
  const Plugin plugin("o0");
  for (unsigned seed = 1; walks < STROBO_WALKS && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const Wanderer wanderer(seed, plugin, [&] { HasFailure() ? void() : at_this_frame(check); });
    Wanderer::wander();
  }
  EXPECT_GT(joined, walks / 2);
}

// As in a thread caught in code that uses every register for data.
TEST_F(Live, RandomRegistersCauseNoFault) {
  const Plugin plugin("no_tables_o2");
  const std::array<uint64_t, 4> code = {reinterpret_cast<uint64_t>(&descend), reinterpret_cast<uint64_t>(&qsort),
                                        reinterpret_cast<uint64_t>(plugin.find("compute")),
                                        reinterpret_cast<uint64_t>(&without_tables)};
  at_this_frame([&](WalkRequest request) {
    std::mt19937_64 random(1);
    OwnedWalker walker(*cache_);
    const Range stack = request.mapped_stack;
    for (int i = 0; i < 5000; ++i) {
      for (uint64_t& value : request.registers.values) {
        const std::array<uint64_t, 5> choices = {random(), 0 - random() % 64, random() % 64, stack.end - random() % 64,
                                                 stack.start + random() % 4096};
        value = choices[random() % choices.size()];
      }
      const uint64_t pc = code[random() % code.size()] + random() % 2048;
      if (i % 8 != 0) request.registers.set(Registers::kPc, pc);
      const Walk walk = walker.walk(request, process_);
      ASSERT_EQ(walk.frames.back(), request.registers.values[Registers::kPc]);
    }
  });
}

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || !defined(__OPTIMIZE__)
constexpr bool kFramesAreInflated = true;
#else
constexpr bool kFramesAreInflated = false;
#endif

[[gnu::noinline]] const uint8_t* below_the_caller() {
  return static_cast<const uint8_t*>(__builtin_frame_address(0)) + 16;
}

// The handler's stack is painted beforehand; what lies below the handler's own frame afterwards is the walks' use.
TEST_F(Live, NeedsLittleStack) {
  if (kFramesAreInflated) GTEST_SKIP() << "This build has larger frames than the product.";
  std::vector<uint8_t> memory(64 << 10, 0xa5);
  const stack_t painted{.ss_sp = memory.data(), .ss_size = memory.size()};
  const Plugin with_tables("gold"), without("no_tables_o2");
  OwnedWalker walker(*cache_);
  const uint8_t* top = nullptr;
  const SingleStepping stepping(
      [&](const ucontext_t& context) {
        WalkRequest request{.registers = registers_of(context)};
        top = below_the_caller();
        walker.walk(request, process_);
        request.registers.known = Registers::Mask{1} << Registers::kSp | Registers::Mask{1} << Registers::kPc;
        walker.walk(request, process_);
      },
      SA_ONSTACK);
  const AlternateStack restored;
  ASSERT_EQ(sigaltstack(&painted, nullptr), 0);
  for (const bool measures : {false, true}) {  // The first round binds the functions that LiveProcess calls.
    std::ranges::fill(memory, 0xa5);
    cache_->clear();
    const std::array work = {with_tables.find("compute"), without.find("compute"), without.find("realign_twice"),
                             (measures ? with_tables : without).find("call_libraries")};
    SingleStepping::start();
    for (void (*function)() : work) frame_in_saved_register(function, 0);
    SingleStepping::stop();
  }
  const ptrdiff_t used = top - &*std::ranges::find_if(memory, [](uint8_t byte) { return byte != 0xa5; });
  EXPECT_GT(used, 500);
  EXPECT_LE(used, kHasLink ? 3072 : 2560);
}

}  // namespace
}  // namespace strobo::unwind
