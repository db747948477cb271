// The flight recorder's signal, and what it holds of the kernel's.
#include <malloc.h>
#include <pthread.h>

#include <algorithm>
#include <csignal>
#include <map>

#include "library/checks.h"
#include "library/workloads.h"

namespace strobo::test {
namespace {

void block_signal(int number, bool blocked = true) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, number);
  pthread_sigmask(blocked ? SIG_BLOCK : SIG_UNBLOCK, &set, nullptr);
}

TEST(Profiler, DoesNotArmADiscoveredThreadWhileItBlocksTheSignal) {
  std::atomic<bool> blocking = true;
  std::atomic<bool> signalled = false;
  block_signal(SIGURG);
  const BusyThread masked("", [&] {
    sigset_t pending;
    sigpending(&pending);
    if (blocking && sigismember(&pending, SIGURG) != 0) signalled = true;
    block_signal(SIGURG, blocking);
    second_work(1ms);
  });
  block_signal(SIGURG, false);
  Profiler profiler;
  ASSERT_OK(profiler.start());
  {
    const BusyThread later("");  // The search that finds this one has seen the other too.
    ASSERT_TRUE(comes_to_hold(profiler, "first_work"));
  }
  EXPECT_FALSE(signalled);
  const Json info = Saved(profiler).info();
  EXPECT_EQ(info.number("/discovered_threads"), 2);
  EXPECT_THAT(info.strings("/notices"), Contains(HasSubstr("block")));
  blocking = false;
  EXPECT_TRUE(comes_to_hold(profiler, "second_work"));
}

TEST(Profiler, RefusesASignalThatCannotBeItsOwn) {
  for (const int signal : {-1, SIGKILL, SIGSTOP, SIGSEGV, 65}) {
    EXPECT_TRUE(fails_with(configure({.signal = signal}), STROBO_INVALID, "signal")) << signal;
  }
}

// What the process holds. Strobo's threads have descriptors of their own, so every thread's are counted.
std::map<std::string, int64_t> holdings() {
  namespace fs = std::filesystem;
  std::map<std::string, int64_t> held;
  for (const fs::directory_entry& thread : fs::directory_iterator("/proc/self/task")) {
    std::error_code ended;
    ++held["threads"];
    for (fs::directory_iterator each(thread.path() / "fd", ended); each != end(each); each.increment(ended)) {
      ++held["descriptors"];
    }
  }
  if (fs::exists("/proc/self/timers")) held["timers"] = std::ranges::count(read_file("/proc/self/timers"), '\n') / 4;
#ifndef __SANITIZE_ADDRESS__  // Its quarantine grows, and it looks for leaks itself.
  held["mappings"] = std::ranges::count(read_file("/proc/self/maps"), '\n');
  held["pages"] = std::stoll(read_file("/proc/self/statm"));
  held["heap KiB"] = static_cast<int64_t>(mallinfo2().uordblks >> 10);
#endif
  return held;
}

TEST(Profiler, TenThousandStartsAndStopsBesideBusyThreadsLeakNothing) {
  mallopt(M_ARENA_MAX, 1);  // Or the C library maps another now and then.
  const auto step = [] {
    STROBO_LABEL("busy");
    STROBO_SPAN("step");
    std::this_thread::yield();
  };
  const BusyThread registered("registered", step);
  const BusyThread discovered("", std::this_thread::yield);
  const ProfilerOptions options = {.interval = 100us, .ring_bytes = kSmallestRing};
  const auto cycle = [&](int count) {
    Profiler reused(options);
    for (int round = 0; round < count; round += 2) {
      ASSERT_OK(Profiler(options).start());
      ASSERT_OK(reused.start());
      if (round % 500 == 0) spin(25ms);  // Some runs last until threads are found and sampled.
      ASSERT_OK(reused.stop());
    }
  };
  // Alone, each start is the only one running. Together, they race, and wait less for the scheduler.
  const auto cycle_alone_then_together = [&](int count) {
    cycle(count / 5);
    std::array<std::jthread, 4> threads;
    for (std::jthread& thread : threads) thread = std::jthread(cycle, count / 5);
  };
  const int64_t own_threads = holdings().at("threads");
  cycle_alone_then_together(200);
  ASSERT_TRUE(wait_until([&] { return holdings().at("threads") == own_threads; }));
  const auto before = holdings();
  cycle_alone_then_together(10'000);

  // The least leak in each run would pass these many times over.
  const std::map<std::string, int64_t> slack = {{"threads", 0},  {"descriptors", 4}, {"timers", 0},
                                                {"mappings", 8}, {"pages", 2048},    {"heap KiB", 32}};
  const auto has_grown = [&](const auto& now) { return now.second > before.at(now.first) + slack.at(now.first); };
  EXPECT_TRUE(wait_until([&] { return std::ranges::none_of(holdings(), has_grown); }, 10s))
      << testing::PrintToString(before) << " became " << testing::PrintToString(holdings());

  Profiler last;
  ASSERT_OK(last.start());
  first_work();
  EXPECT_THAT(Saved(last).works(), ElementsAre("first_work"));
}

}  // namespace
}  // namespace strobo::test
