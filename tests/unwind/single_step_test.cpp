// Walks the stack at every instruction of real code, and compares it with libgcc's and with a record of the calls and
// returns that ran. The record also covers code without tables, where libgcc stops.
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unwind.h>

#include <algorithm>
#include <array>
#include <boost/context/detail/fcontext.hpp>
#include <csignal>
#include <memory>
#include <sstream>
#include <string>
#include <vector>

#include "unwind/assembly.h"
#include "unwind/live_process.h"
#include "unwind/owned_walker.h"
#include "unwind/plugin.h"
#include "unwind/single_stepping.h"

namespace strobo::unwind {
namespace {

// Root first. The handler must not allocate, so each has its room beforehand.
struct Stack : std::vector<uint64_t> {
  Stack() { reserve(256); }
};

class Stepper {
 public:
  // libgcc's own lazy binding must not happen in the middle of the program's.
  Stepper() { ask_libgcc(0); }

  template <typename Function>
  void run(Function function) {
    parent_.last_pc = 0;
    SingleStepping::start();
    function();
    SingleStepping::stop();
  }

  bool tables_are_wrong = false;  // libgcc would fault on them.
  size_t steps = 0, agreed_with_libgcc = 0, wrong = 0, cut = 0;

  std::string first_fault() const {
    std::ostringstream text;
    for (const Stack* stack : {&fault_expected_, &fault_found_}) {
      text << (stack == &fault_found_ ? "\nfound:" : "expected:");
      for (const uint64_t address : *stack) {
        Dl_info info{};
        dladdr(reinterpret_cast<void*>(address), &info);
        text << "\n  " << (info.dli_fname != nullptr ? info.dli_fname : "") << "+0x" << std::hex
             << address - reinterpret_cast<uint64_t>(info.dli_fbase);
      }
    }
    return text.str();
  }

 private:
  struct History {
    Stack callers;
    uint64_t last_pc = 0, last_sp = 0;
  };

  // False if libgcc does not reach the root.
  bool ask_libgcc(uint64_t pc) {
    libgcc_.clear();
    const auto add = [](_Unwind_Context* context, void* argument) {
      auto& stack = *static_cast<Stack*>(argument);
      int interrupted = 0;
      const uint64_t address = _Unwind_GetIPInfo(context, &interrupted);
      if (interrupted != 0) ++stack.back();  // A signal trampoline follows no call.
      stack.push_back(interrupted != 0 || address == 0 ? address : address - 1);
      return stack.size() < stack.capacity() ? _URC_NO_REASON : _URC_END_OF_STACK;
    };
    _Unwind_Backtrace(add, &libgcc_);
    if (libgcc_.back() != 0) return false;
    libgcc_.pop_back();
    libgcc_.erase(libgcc_.begin(), std::ranges::find(libgcc_, pc));
    std::ranges::reverse(libgcc_);
    return !libgcc_.empty();
  }

  __attribute__((no_sanitize("address"))) void follow(History& history, uint64_t pc, uint64_t sp,
                                                      bool libgcc_is_whole) {
    const auto* last = reinterpret_cast<const uint8_t*>(history.last_pc);
    const uint64_t top = load_word(sp);
    if (last == nullptr || (last[0] == 0x0f && last[1] == 0x05)) {  // A system call can change the whole stack.
      if (libgcc_is_whole) history.callers.assign(libgcc_.begin(), libgcc_.end() - 1);
    } else if (last[0] == 0xc3 || (last[0] == 0xf3 && last[1] == 0xc3)) {
      history.callers.pop_back();
    } else if (sp == history.last_sp - 8 && top - history.last_pc - 2 < 14 && pc - history.last_pc > 1) {
      history.callers.push_back(top - 1);
    }
    history.last_pc = pc;
    history.last_sp = sp;
  }

  void check(const ucontext_t& context) {
    const Registers registers = registers_of(context);
    const uint64_t pc = registers.values[Registers::kPc], sp = registers.values[Registers::kSp];
    const bool libgcc_is_whole = (!tables_are_wrong || parent_.last_pc == 0) && ask_libgcc(pc);
    const bool in_child = getpid() != pid_;
    if (!in_child) {
      child_.callers.clear();
      child_.last_pc = 0;
    }
    History& history = in_child ? child_ : parent_;
    follow(history, pc, sp, libgcc_is_whole);
    expected_.assign(history.callers.begin(), history.callers.end());
    expected_.push_back(pc);

    const Range mapped = stack_.contains(sp) ? Range{sp - 128, stack_.end} : Range{};
    judge(in_place_.walk({.registers = registers, .mapped_stack = mapped, .own_thread = true}, process_));
    judge(from_outside_.walk({.registers = registers}, process_));
    ++steps;
    if (libgcc_is_whole && libgcc_ == expected_) ++agreed_with_libgcc;
  }

  void judge(const Walk& walk) {
    if (walk.end == WalkEnd::kRoot && std::ranges::equal(walk.frames, expected_)) return;
    const bool is_inner_part = walk.end != WalkEnd::kRoot && walk.frames.size() <= expected_.size() &&
                               std::equal(walk.frames.rbegin(), walk.frames.rend(), expected_.rbegin());
    if (wrong == 0 && (cut == 0 || !is_inner_part)) {
      fault_expected_.assign(expected_.begin(), expected_.end());
      fault_found_.assign(walk.frames.begin(), walk.frames.end());
    }
    ++(is_inner_part ? cut : wrong);
  }

  SingleStepping stepping_{[this](const ucontext_t& context) { check(context); }};
  const pid_t pid_ = getpid();
  const Range stack_ = stack_of_this_thread();
  LiveProcess process_;
  std::unique_ptr<RuleCache> cache_ = std::make_unique<RuleCache>();
  OwnedWalker in_place_{*cache_}, from_outside_{*cache_};
  History parent_, child_;
  Stack libgcc_, expected_, fault_expected_, fault_found_;
};

void expect_all_whole(const Stepper& stepper, size_t least_steps) {
  EXPECT_GE(stepper.steps, least_steps);
  EXPECT_EQ(stepper.wrong + stepper.cut, 0U)
      << stepper.wrong << " wrong and " << stepper.cut << " cut in " << stepper.steps << " steps\n"
      << stepper.first_fault();
}

class SingleStep : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (!Plugin(GetParam()).exists()) GTEST_SKIP() << "The linker for this build is not installed.";
  }

  static bool has_tables() { return !GetParam().starts_with("no_tables"); }

  void step_through(const char* name, size_t least_steps) {
    const Plugin plugin(GetParam());
    stepper_.run(plugin.find(name));
    expect_all_whole(stepper_, least_steps);
    if (has_tables()) {
      EXPECT_GT(stepper_.agreed_with_libgcc, stepper_.steps * 9 / 10);
    }
  }

  Stepper stepper_;
};

TEST_P(SingleStep, PlainCode) { step_through("compute", 500); }

TEST_P(SingleStep, LazyBindingCallbacksAndVdso) { step_through("call_libraries", 3000); }

TEST_P(SingleStep, RealignedFrameWithAlloca) {
  if (has_tables()) return step_through("realign_twice", 100);
  // Only tables say where such a frame keeps its caller's stack pointer.
  const Plugin plugin(GetParam());
  stepper_.run(plugin.find("realign_twice"));
  EXPECT_GT(stepper_.steps, 100U);
  EXPECT_EQ(stepper_.wrong, 0U) << stepper_.first_fault();
}

TEST_P(SingleStep, VforkAndClone) {
  if (!has_tables()) GTEST_SKIP() << "Only libgcc can say what a child's stack is, and it needs tables.";
  if (dlsym(RTLD_DEFAULT, "__interceptor_vfork") != nullptr) {
    GTEST_SKIP() << "The sanitizer's own vfork has wrong tables, which mislead libgcc.";
  }
  step_through("make_processes", 1000);
}

TEST_P(SingleStep, LoadingAndUnloading) {
  const std::string path = Plugin::path(GetParam());
  stepper_.run([&] { dlclose(dlopen(path.c_str(), RTLD_LAZY)); });
  expect_all_whole(stepper_, 5000);
}

INSTANTIATE_TEST_SUITE_P(Builds, SingleStep,
                         testing::Values("o0", "o2", "gold", "lld", "mold", "no_tables_o0", "no_tables_o2"),
                         [](const auto& build) { return build.param; });

void (*run_in_handler)() = nullptr;

void step_out_of_handler(int flags) {
  const Plugin plugin("o2");
  run_in_handler = plugin.find("compute");
  Stepper stepper;
  struct sigaction action{};
  action.sa_flags = flags | SA_RESETHAND;
  action.sa_handler = [](int) {
    SingleStepping::start();  // Until the kernel restores the flags of the interrupted code.
    run_in_handler();
  };
  ASSERT_EQ(sigaction(SIGUSR1, &action, nullptr), 0);
  raise(SIGUSR1);
  expect_all_whole(stepper, 500);
  EXPECT_GT(stepper.agreed_with_libgcc, stepper.steps * 9 / 10);
}

TEST(SingleStepInHandler, OnTheSameStack) { step_out_of_handler(0); }

TEST(SingleStepInHandler, OnAnAlternateStack) {
  const AlternateStack alternate;
  step_out_of_handler(SA_ONSTACK);
}

volatile int sink = 0;

[[gnu::noinline]] void callback() { sink = 1; }

uintptr_t stale_return_address = 0;

[[gnu::noinline]] void note_return_address(void (*)(), uintptr_t) {
  stale_return_address = reinterpret_cast<uintptr_t>(__builtin_return_address(0));
}

// The call is indirect, so its return address is never contradicted by the callee.
[[gnu::noinline]] void call_indirectly(AssemblyFunction* function, uintptr_t filler) {
  AssemblyFunction* volatile unknown = function;
  unknown(callback, filler);
  sink = 2;
}

[[gnu::noinline]] void decoy() {
  AssemblyFunction* volatile unknown = note_return_address;
  unknown(callback, 0);
  sink = 3;
}

struct AssemblyCase {
  const char* name;
  AssemblyFunction* function;
  size_t most_cut;
};

void PrintTo(const AssemblyCase& assembly, std::ostream* out) { *out << assembly.name; }

class SingleStepAssembly : public testing::TestWithParam<AssemblyCase> {};

TEST_P(SingleStepAssembly, InventsNoCaller) {
  decoy();
  std::array<uintptr_t, 2> stale_frame = {0, stale_return_address};
  stale_frame[0] = reinterpret_cast<uintptr_t>(&stale_frame);
  Stepper stepper;
  stepper.tables_are_wrong = true;
  for (const uintptr_t filler : {uintptr_t{0}, UINTPTR_MAX, stale_return_address, stale_frame[0]}) {
    stepper.run([&] { call_indirectly(GetParam().function, filler); });
  }
  EXPECT_GT(stepper.steps, 80U);
  EXPECT_EQ(stepper.wrong, 0U) << stepper.first_fault();
  EXPECT_LE(stepper.cut, GetParam().most_cut) << stepper.first_fault();
}

const std::array<AssemblyCase, 11> assembly_cases = {{
    {"frame_in_rbx", frame_in_rbx, 0},
    {"frame_in_r11", frame_in_r11, 0},
    {"frame_in_memory", frame_in_memory, 0},
    {"without_tables", without_tables, 0},
    {"tables_ignore_the_frame", tables_ignore_the_frame, 0},
    {"tables_ignore_realignment", tables_ignore_realignment, 0},
    {"tables_miss_a_push", tables_miss_a_push, 0},
    {"tables_point_far_away", tables_point_far_away, 8},
    {"tables_point_into_the_frame", tables_point_into_the_frame, 8},
    {"tables_trust_rbp", tables_trust_rbp, 24},
    {"tables_go_in_circles", tables_go_in_circles, SIZE_MAX},
}};

INSTANTIATE_TEST_SUITE_P(Functions, SingleStepAssembly, testing::ValuesIn(assembly_cases),
                         testing::PrintToStringParamName());

// A fiber on one page between two guard pages. Its first function is `entry`, which calls `callback` and switches.
class SingleStepFiber : public testing::Test {
 protected:
  static constexpr size_t kPage = 4096;

  SingleStepFiber() { mprotect(stack(), kPage, PROT_READ | PROT_WRITE); }
  ~SingleStepFiber() override { munmap(pages_, 3 * kPage); }

  char* stack() const { return pages_ + kPage; }

  template <typename Entry, typename Resume>
  void step_through(Entry* entry, Resume resume) {
    entry_ = reinterpret_cast<void*>(entry);
    resume();  // Lazy binding needs more stack than the fiber has.
    const AlternateStack alternate;
    const SingleStepping stepping([this](const ucontext_t& context) { check(context); }, SA_ONSTACK);
    SingleStepping::start();
    for (int turn = 0; turn < 3; ++turn) resume();
    SingleStepping::stop();
    EXPECT_EQ(wrong_, 0U);
    EXPECT_GE(whole_in_callback_, 3U);
    EXPECT_EQ(cut_in_own_code_, 0U);
  }

 private:
  static void* function_of(uint64_t address) {
    return _Unwind_FindEnclosingFunction(reinterpret_cast<void*>(address + 1));
  }

  void check(const ucontext_t& context) {
    const Registers registers = registers_of(context);
    const Walk walk = walker_.walk({.registers = registers, .own_thread = true}, process_);
    const bool on_fiber = registers.values[Registers::kSp] - reinterpret_cast<uint64_t>(stack()) <= kPage;
    const auto in_entry = [&](uint64_t address) { return function_of(address) == entry_; };
    if (!on_fiber) {
      wrong_ += std::ranges::any_of(walk.frames, in_entry) ? 1 : 0;
    } else if (walk.end == WalkEnd::kRoot) {
      wrong_ += walk.frames.size() >= 2 && in_entry(walk.frames[1]) ? 0 : 1;
      whole_in_callback_ += walk.frames.size() == 3 && function_of(walk.frames[2]) == callback ? 1 : 0;
    } else {
      wrong_ += walk.frames.size() == 1 ? 0 : 1;
      cut_in_own_code_ += in_entry(walk.frames.back()) || function_of(walk.frames.back()) == callback ? 1 : 0;
    }
  }

  char* pages_ = static_cast<char*>(mmap(nullptr, 3 * kPage, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  void* entry_ = nullptr;
  LiveProcess process_;
  std::unique_ptr<RuleCache> cache_ = std::make_unique<RuleCache>();
  OwnedWalker walker_{*cache_};
  size_t wrong_ = 0, whole_in_callback_ = 0, cut_in_own_code_ = 0;
};

ucontext_t scheduler, fiber;
// From libc itself, because a sanitizer's wrapper needs more stack than the fiber has.
decltype(swapcontext)* swap_context = nullptr;

__attribute__((no_sanitize("address", "thread"))) void ucontext_entry() {
  for (;;) {
    callback();
    swap_context(&fiber, &scheduler);
  }
}

TEST_F(SingleStepFiber, Ucontext) {
  swap_context = reinterpret_cast<decltype(swap_context)>(dlsym(dlopen("libc.so.6", RTLD_LAZY), "swapcontext"));
  ASSERT_EQ(getcontext(&fiber), 0);
  fiber.uc_stack = {.ss_sp = stack(), .ss_size = kPage};
  makecontext(&fiber, ucontext_entry, 0);
  step_through(ucontext_entry, [] { swap_context(&scheduler, &fiber); });
}

namespace fcontext = boost::context::detail;

__attribute__((no_sanitize("address", "thread"))) void boost_entry(fcontext::transfer_t from) {
  for (;;) {
    callback();
    from = fcontext::jump_fcontext(from.fctx, nullptr);
  }
}

TEST_F(SingleStepFiber, BoostContext) {
  fcontext::fcontext_t context = fcontext::make_fcontext(stack() + kPage, kPage, boost_entry);
  step_through(boost_entry, [&] { context = fcontext::jump_fcontext(context, nullptr).fctx; });
}

}  // namespace
}  // namespace strobo::unwind
