// Walks the stack at every instruction of real code, and compares it with libgcc's and with a record of the calls and
// returns that ran. The record also covers code without tables, where libgcc stops.
#include <gtest/gtest.h>
#include <unwind.h>

#include <algorithm>
#include <csignal>
#include <memory>
#include <sstream>
#include <string>
#include <vector>

#include "unwind/live_process.h"
#include "unwind/owned_walker.h"
#include "unwind/plugin.h"

namespace strobo::unwind {
namespace {

// Root first. The handler must not allocate, so each has its room beforehand.
struct Stack : std::vector<uint64_t> {
  Stack() { reserve(256); }
};

class Stepper {
 public:
  Stepper() {
    instance = this;
    struct sigaction action{};
    action.sa_sigaction = [](int, siginfo_t*, void* context) { instance->check(*static_cast<ucontext_t*>(context)); };
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGTRAP, &action, &previous_action_);
    ask_libgcc(0);  // Its own lazy binding must not happen in the middle of the program's.
  }
  Stepper(const Stepper&) = delete;
  Stepper& operator=(const Stepper&) = delete;
  ~Stepper() { sigaction(SIGTRAP, &previous_action_, nullptr); }

  // A trap follows each instruction from the one after the return.
  [[gnu::naked]] static void start() {
    asm("pushfq; .cfi_adjust_cfa_offset 8; orq $0x100, (%rsp); popfq; .cfi_adjust_cfa_offset -8; ret");
  }
  [[gnu::naked]] static void stop() {
    asm("pushfq; .cfi_adjust_cfa_offset 8; andq $~0x100, (%rsp); popfq; .cfi_adjust_cfa_offset -8; ret");
  }

  template <typename Function>
  void run(Function function) {
    parent_.last_pc = 0;
    start();
    function();
    stop();
  }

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

  [[gnu::no_sanitize("address")]] void follow(History& history, uint64_t pc, uint64_t sp, bool libgcc_is_whole) {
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
    const int saved_errno = errno;
    const Registers registers = registers_of(context);
    const uint64_t pc = registers.values[Registers::kPc], sp = registers.values[Registers::kSp];
    const bool libgcc_is_whole = ask_libgcc(pc);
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
    errno = saved_errno;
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

  static inline Stepper* instance = nullptr;
  struct sigaction previous_action_{};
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
    Stepper::start();  // Until the kernel restores the flags of the interrupted code.
    run_in_handler();
  };
  ASSERT_EQ(sigaction(SIGUSR1, &action, nullptr), 0);
  raise(SIGUSR1);
  expect_all_whole(stepper, 500);
  EXPECT_GT(stepper.agreed_with_libgcc, stepper.steps * 9 / 10);
}

TEST(SingleStepInHandler, OnTheSameStack) { step_out_of_handler(0); }

TEST(SingleStepInHandler, OnAnAlternateStack) {
  std::vector<char> memory(1 << 20);
  const stack_t alternate{.ss_sp = memory.data(), .ss_size = memory.size()};
  stack_t previous{};
  ASSERT_EQ(sigaltstack(&alternate, &previous), 0);
  step_out_of_handler(SA_ONSTACK);
  sigaltstack(&previous, nullptr);
}

}  // namespace
}  // namespace strobo::unwind
