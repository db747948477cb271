// Whole walks: of this process where real code shows the case, else of a fake one.
#include "unwind/walker.h"

#include <alloca.h>
#include <gtest/gtest.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <fstream>
#include <functional>
#include <memory>
#include <random>
#include <string>
#include <thread>
#include <tuple>
#include <vector>

#include "unwind/assembly.h"
#include "unwind/fake_process.h"
#include "unwind/live_process.h"
#include "unwind/owned_walker.h"
#include "unwind/plugin.h"
#include "unwind/single_stepping.h"

namespace strobo::unwind {
namespace {

using Addresses = std::vector<uint64_t>;

Addresses addresses_of(const Walk& walk) { return {walk.frames.begin(), walk.frames.end()}; }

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
        return frame_in_rbx(wander, 0);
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
  for (unsigned seed = 1; walks < 150'000 && !HasFailure(); ++seed) {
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
        asm volatile("mov %%rsp, %0" : "=r"(top) : "r"(&request));
        walker.walk(request, process_);
        request.registers.known = 1U << Registers::kSp | 1U << Registers::kPc;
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
    for (void (*function)() : work) frame_in_rbx(function, 0);
    SingleStepping::stop();
  }
  const ptrdiff_t used = top - &*std::ranges::find_if(memory, [](uint8_t byte) { return byte != 0xa5; });
  EXPECT_GT(used, 500);
  EXPECT_LE(used, 2560);
}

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
