// The stack at every instruction of real code.
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unwind.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <memory>
#include <string>
#include <vector>

#include "unwind/assembly.h"
#include "unwind/live_process.h"
#include "unwind/owned_walker.h"
#include "unwind/plugin.h"
#include "unwind/single_stepping.h"
#include "unwind/stepper.h"

#ifdef STROBO_HAS_BOOST_CONTEXT
#include <boost/context/detail/fcontext.hpp>
#endif

namespace strobo::unwind {
namespace {

class SingleStep : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (!Plugin(GetParam()).exists()) GTEST_SKIP() << "The linker for this build is not installed.";
    stepper_.tables_are_wrong = has_loose_tables();
  }

  // That libgcc can use at every instruction.
  static bool has_tables() { return !GetParam().starts_with("no_tables") && !has_loose_tables(); }
  static bool has_loose_tables() { return GetParam().starts_with("loose_tables"); }

  void step_through(const char* name, size_t least_steps) {
    const Plugin plugin(GetParam());
    stepper_.run(plugin.find(name));
    expect_all_whole(stepper_, least_steps);
    if (has_tables()) {
      EXPECT_GT(stepper_.agreed_with_libgcc, stepper_.asked_libgcc * 9 / 10);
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

INSTANTIATE_TEST_SUITE_P(Builds, SingleStep, testing::Values(STROBO_WORKLOADS),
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
  EXPECT_GT(stepper.agreed_with_libgcc, stepper.asked_libgcc * 9 / 10);
}

TEST(SingleStepInHandler, OnTheSameStack) { step_out_of_handler(0); }

TEST(SingleStepInHandler, OnAnAlternateStack) {
  const AlternateStack alternate;
  step_out_of_handler(SA_ONSTACK);
}

volatile int last_value = 0;

[[gnu::noinline]] void callback() { last_value = 1; }

uintptr_t stale_return_address = 0;

[[gnu::noinline]] void note_return_address(void (*)(), uintptr_t) {
  stale_return_address = reinterpret_cast<uintptr_t>(__builtin_return_address(0));
}

// The call is indirect, so its return address is never contradicted by the callee.
[[gnu::noinline]] void call_indirectly(AssemblyFunction* function, uintptr_t filler) {
  AssemblyFunction* volatile unknown = function;
  unknown(callback, filler);
  last_value = 2;
}

[[gnu::noinline]] void decoy() {
  AssemblyFunction* volatile unknown = note_return_address;
  unknown(callback, 0);
  last_value = 3;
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
    {"frame_in_saved_register", frame_in_saved_register, 0},
    {"frame_in_scratch_register", frame_in_scratch_register, 0},
    {"frame_in_memory", frame_in_memory, 0},
    {"without_tables", without_tables, 0},
    {"tables_ignore_the_frame", tables_ignore_the_frame, 0},
    {"tables_ignore_realignment", tables_ignore_realignment, 0},
    {"tables_miss_a_push", tables_miss_a_push, 0},
    {"tables_point_far_away", tables_point_far_away, 8},
    {"tables_point_into_the_frame", tables_point_into_the_frame, 8},
    {"tables_trust_fp", tables_trust_fp, 24},
    {"tables_go_in_circles", tables_go_in_circles, SIZE_MAX},
}};

INSTANTIATE_TEST_SUITE_P(Functions, SingleStepAssembly, testing::ValuesIn(assembly_cases),
                         testing::PrintToStringParamName());

// A fiber on one page between two guard pages. Its first function is `entry`, which calls `callback` and switches.
class SingleStepFiber : public testing::Test {
 protected:
  static inline const size_t page = getpagesize();

  SingleStepFiber() { mprotect(stack(), page, PROT_READ | PROT_WRITE); }
  ~SingleStepFiber() override { munmap(pages_, 3 * page); }

  void* switcher = nullptr;

  char* stack() const { return pages_ + page; }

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
    const bool on_fiber = registers.values[Registers::kSp] - reinterpret_cast<uint64_t>(stack()) <= page;
    const auto in_entry = [&](uint64_t address) { return function_of(address) == entry_; };
    if (!on_fiber) {
      wrong_ += std::ranges::any_of(walk.frames, in_entry) ? 1 : 0;
    } else if (walk.end == WalkEnd::kRoot) {
      wrong_ += walk.frames.size() >= 2 && in_entry(walk.frames[1]) ? 0 : 1;
      whole_in_callback_ += walk.frames.size() == 3 && function_of(walk.frames[2]) == callback ? 1 : 0;
    } else {
      // On arm64, swapcontext calls setcontext.
      const bool is_in_switch = kHasLink && walk.frames.size() == 2 && function_of(walk.frames[0]) == switcher;
      wrong_ += walk.frames.size() == 1 || is_in_switch ? 0 : 1;
      cut_in_own_code_ += in_entry(walk.frames.back()) || function_of(walk.frames.back()) == callback ? 1 : 0;
    }
  }

  char* pages_ = static_cast<char*>(mmap(nullptr, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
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
  switcher = reinterpret_cast<void*>(swap_context);
  ASSERT_EQ(getcontext(&fiber), 0);
  fiber.uc_stack = {.ss_sp = stack(), .ss_size = page};
  makecontext(&fiber, ucontext_entry, 0);
  step_through(ucontext_entry, [] { swap_context(&scheduler, &fiber); });
}

#ifdef STROBO_HAS_BOOST_CONTEXT
namespace fcontext = boost::context::detail;

__attribute__((no_sanitize("address", "thread"))) void boost_entry(fcontext::transfer_t from) {
  for (;;) {
    callback();
    from = fcontext::jump_fcontext(from.fctx, nullptr);
  }
}

TEST_F(SingleStepFiber, BoostContext) {
  fcontext::fcontext_t context = fcontext::make_fcontext(stack() + page, page, boost_entry);
  step_through(boost_entry, [&] { context = fcontext::jump_fcontext(context, nullptr).fctx; });
}
#endif

}  // namespace
}  // namespace strobo::unwind
