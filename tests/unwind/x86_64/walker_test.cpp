// Whole walks of blocked threads, and of a fake process where real code does not show the case.
#include "unwind/walker.h"

#include <gtest/gtest.h>

#include <atomic>
#include <csignal>
#include <fstream>
#include <memory>
#include <string>
#include <thread>

#include "unwind/fake_process.h"
#include "unwind/live_process.h"
#include "unwind/owned_walker.h"
#include "unwind/plugin.h"
#include "unwind/single_stepping.h"

namespace strobo::unwind {
namespace {

// A thread that waits in one build of the workload, and is known only by what the kernel tells: its sp and pc.
class Blocked : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (!plugin_.exists()) GTEST_SKIP() << "The linker for this build is not installed.";
  }

  // Returns how the walk from outside ended, and compares it with the thread's own.
  WalkEnd walk_while_in(int call) {
    std::array<int, 2> pipe_ends{};
    EXPECT_EQ(pipe(pipe_ends.data()), 0);
    std::atomic<pid_t> id = 0;
    std::thread thread([&, block = plugin_.find<void(int, int)>("block")] {
      id = gettid();
      block(call, pipe_ends[0]);
    });
    while (id == 0) std::this_thread::yield();
    OwnedWalker outside(*cache_);
    const Walk walk = outside.walk(wait_until_blocked(id, call == 1 ? SYS_poll : SYS_read), process_);

    std::atomic<bool> walked = false;
    OwnedWalker inside(*cache_);
    Walk own;
    const SingleStepping handler([&](const ucontext_t& context) {
      own = inside.walk({.registers = registers_of(context)}, process_);
      walked = true;
    });
    pthread_kill(thread.native_handle(), SIGTRAP);
    while (!walked) std::this_thread::yield();
    close(pipe_ends[1]);
    thread.join();
    close(pipe_ends[0]);

    EXPECT_EQ(own.end, WalkEnd::kRoot);
    Addresses expected = addresses_of(own.frames.size() > walk.frames.size() && walk.end != WalkEnd::kRoot
                                          ? Walk{own.frames.last(walk.frames.size())}
                                          : own);
    expected.back() -= 1;  // In the system call, not after it.
    EXPECT_EQ(addresses_of(walk), expected);
    return walk.end;
  }

 private:
  static WalkRequest wait_until_blocked(pid_t id, int system_call) {
    for (;; std::this_thread::yield()) {
      std::ifstream file("/proc/self/task/" + std::to_string(id) + "/syscall");
      int number = -1;
      std::array<uint64_t, 8> fields{};  // Six arguments, sp and pc.
      file >> number >> std::hex;
      for (uint64_t& field : fields) file >> field;
      if (!file || number != system_call) continue;
      WalkRequest request{.in_system_call = true};
      request.registers.set(Registers::kSp, fields[6]);
      request.registers.set(Registers::kPc, fields[7]);
      return request;
    }
  }

  LiveProcess process_;
  Plugin plugin_{GetParam()};
  std::unique_ptr<RuleCache> cache_ = std::make_unique<RuleCache>();
};

TEST_P(Blocked, InRead) { EXPECT_EQ(walk_while_in(0), WalkEnd::kRoot); }
TEST_P(Blocked, InPoll) { EXPECT_EQ(walk_while_in(1), WalkEnd::kRoot); }
TEST_P(Blocked, WithALargeFrame) { EXPECT_EQ(walk_while_in(2), WalkEnd::kRoot); }

// It is whole only if a callee happens to have saved rbp, as a sanitizer's wrapper does.
TEST_P(Blocked, AfterAllocaIsCutRatherThanGuessed) {
  const WalkEnd end = walk_while_in(3);
  EXPECT_TRUE(end == WalkEnd::kUnknownRegister || end == WalkEnd::kRoot);
}

INSTANTIATE_TEST_SUITE_P(Builds, Blocked, testing::Values("o0", "o2", "gold", "no_tables_o0", "no_tables_o2"),
                         [](const auto& build) { return build.param; });

// A root that calls through a register, then a function at kFunction. Nothing here can be read in place.
class Fake : public testing::Test {
 protected:
  static constexpr uint64_t kCode = 0x1'0000'0000, kTables = kCode + 0x1000, kStack = 0x2'0000'0000;
  static constexpr uint64_t kRoot = kCode + 1, kFunction = kCode + 16;

  // Without an id it is generated code.
  void load(uint32_t id, const Buffer& function, const Buffer* instructions = nullptr) {
    Buffer code = {0x90, 0x48, 0x31, 0xff, 0xe8, 0, 0, 0, 0, 0xf4};  // Where a Boost.Context fiber ends.
    code.resize(kFunction - kCode, 0xcc);
    append(code, function);
    process_.module = {.id = id, .code = process_.map(kCode, code)};
    process_.extent = {kCode, kTables + 0x1000};
    if (instructions == nullptr) return;
    const Range described{kFunction, kFunction + function.size()};
    process_.module.tables = process_.map(kTables, make_tables(kTables, described, *instructions));
    process_.module.eh_frame_hdr = kTables;
  }

  std::pair<Addresses, WalkEnd> walk(uint64_t pc, const Addresses& stack, uint64_t fp = 0) {
    process_.map_words(kStack, stack);
    WalkRequest request;
    request.registers.set(Registers::kPc, pc);
    request.registers.set(Registers::kSp, kStack);
    request.registers.set(Registers::kFp, fp);
    const Walk walk = walker_.walk(request, process_);
    return {addresses_of(walk), walk.end};
  }

  static std::pair<Addresses, WalkEnd> whole(const Addresses& frames) { return {frames, WalkEnd::kRoot}; }
  static std::pair<Addresses, WalkEnd> leaf_only(uint64_t pc, WalkEnd end) { return {{pc}, end}; }

  // call *%rax; add $size, %rsp; ret
  static Buffer calls_with_frame_of(uint8_t size) { return {0xff, 0xd0, 0x48, 0x83, 0xc4, size, 0xc3}; }
  static constexpr uint64_t kAfterCall = kFunction + 2, kAtReturn = kFunction + 6;

  const Buffer spins_ = {0xeb, 0xfe};
  FakeProcess process_;
  std::unique_ptr<RuleCache> cache_ = std::make_unique<RuleCache>();
  OwnedWalker walker_{*cache_, 16};
};

TEST_F(Fake, ALibraryAtAReusedAddressHasItsOwnRules) {
  const Addresses stack = {kAfterCall, 0, kRoot, kAfterCall, 0, 0, 0, kRoot};
  load(1, calls_with_frame_of(8));
  EXPECT_EQ(walk(kAtReturn, stack), whole({kRoot, kAfterCall - 1, kAtReturn}));
  load(2, calls_with_frame_of(16));
  EXPECT_EQ(walk(kAtReturn, {kAfterCall, 0, kRoot, kAfterCall, 0, 0, kRoot}),
            whole({kRoot, kAfterCall - 1, kAfterCall - 1, kAtReturn}));
}

TEST_F(Fake, AnUnloadedLibraryEndsTheWalk) {
  load(1, calls_with_frame_of(8));
  EXPECT_EQ(walk(kAtReturn, {kRoot}), whole({kRoot, kAtReturn}));
  process_.module = {};
  process_.map(kCode, {});
  EXPECT_EQ(walk(kAtReturn, {kRoot}), leaf_only(kAtReturn, WalkEnd::kNoUnwindInfo));
}

TEST_F(Fake, ReplacedGeneratedCodeHasItsOwnRules) {
  load(0, calls_with_frame_of(8));
  EXPECT_EQ(walk(kAfterCall, {0, kRoot, 0}), whole({kRoot, kAfterCall}));
  load(0, calls_with_frame_of(16));
  EXPECT_EQ(walk(kAfterCall, {0, 0, kRoot}), whole({kRoot, kAfterCall}));
}

TEST_F(Fake, FramePointerServesAFunctionThatNeverReturns) {
  load(1, {0x55, 0x48, 0x89, 0xe5, 0x50, 0xeb, 0xfe});  // push %rbp; mov %rsp, %rbp; push %rax; jmp .
  EXPECT_EQ(walk(kFunction + 5, {0, 0, kRoot}, kStack + 8), whole({kRoot, kFunction + 5}));
}

TEST_F(Fake, FramePointerOfACallerIsNotTakenForTheLeafs) {
  load(1, spins_);
  EXPECT_EQ(walk(kFunction, {0, 0, kRoot}, kStack + 8), leaf_only(kFunction, WalkEnd::kNoUnwindInfo));
}

TEST_F(Fake, SaysWhyAWalkEnded) {
  const Buffer none, needs_rbx = {0x0c, 3, 8}, malformed = {0x3f};
  load(1, spins_, &none);
  EXPECT_EQ(walk(kFunction, {kRoot}), whole({kRoot, kFunction}));
  EXPECT_EQ(walk(kFunction, {}), leaf_only(kFunction, WalkEnd::kUnreadable));
  EXPECT_EQ(walk(kFunction, {0}), leaf_only(kFunction, WalkEnd::kBadReturnAddress));
  EXPECT_EQ(walk(kFunction, {kFunction + 1}), leaf_only(kFunction, WalkEnd::kBadReturnAddress));
  load(2, spins_, &needs_rbx);
  EXPECT_EQ(walk(kFunction, {kRoot}), leaf_only(kFunction, WalkEnd::kUnknownRegister));
  load(3, spins_, &malformed);
  EXPECT_EQ(walk(kFunction, {kRoot}), leaf_only(kFunction, WalkEnd::kUnreadable));
}

TEST_F(Fake, GivesUpPastTheLimitOfSteps) {
  load(1, calls_with_frame_of(8));
  const auto [frames, end] = walk(kAtReturn, Addresses(2 * Walker::kMaxSteps + 1, kAfterCall));
  EXPECT_EQ(end, WalkEnd::kTooDeep);
  ASSERT_EQ(frames.size(), 16U);
  EXPECT_EQ(frames[7], kOmittedFrames);
}

TEST_F(Fake, ADirectCallToAnotherFunctionIsNotTheCaller) {
  // Three functions: ret | call (the first); pop %rax; ret | ret
  load(1, {0xc3, 0xe8, 0xfa, 0xff, 0xff, 0xff, 0x58, 0xc3, 0xc3});
  EXPECT_EQ(walk(kFunction, {kFunction + 6, 0, kRoot}), whole({kRoot, kFunction + 5, kFunction}));
  EXPECT_EQ(walk(kFunction + 8, {kFunction + 6, 0, kRoot}), leaf_only(kFunction + 8, WalkEnd::kBadReturnAddress));
}

// As in a binary that BOLT has rewritten.
TEST_F(Fake, CodeAndTablesMayLieInFurtherSegments) {
  const Buffer frame_of_16 = {0x0e, 16};
  load(1, spins_, &frame_of_16);
  process_.module.code.end = kFunction;
  process_.module.tables.end = kTables + 20;
  EXPECT_EQ(walk(kFunction, {0, kRoot}), whole({kRoot, kFunction}));
}

}  // namespace
}  // namespace strobo::unwind
