// The ledgers on a fake clock.
#include <gtest/gtest.h>

#include <array>
#include <map>
#include <random>
#include <string>

#include "recorder/cpu_ledger.h"
#include "recorder/wait_ledger.h"

namespace strobo::recorder {
namespace {

using format::ThreadState;
using platform::kMicrosecond;
using platform::kMillisecond;
using platform::kSecond;
using Origin = platform::Interrupt::Origin;

constexpr Periods kPeriods{.clock = 1038 * kMicrosecond, .timer = 4 * kMillisecond};

TEST(CpuLedger, KernelTimeGoesToTheTicksThatFindTheThreadInTheKernel) {
  constexpr int64_t kStep = 2 * kMicrosecond, kWhole = 20 * kSecond;
  CpuLedger ledger;
  std::mt19937 random(1);
  int64_t user = 0;
  int64_t kernel = 0;
  for (int64_t cpu = kStep; cpu <= kWhole; cpu += kStep) {
    if (cpu % kPeriods.clock != 0 && cpu % kPeriods.timer != 0) continue;
    const bool in_kernel = random() % 10 < 3;
    int64_t& total = in_kernel ? kernel : user;
    if (cpu % kPeriods.clock == 0 && !in_kernel) total += ledger.on_user_clock(Origin::kUserMode, kPeriods);
    if (cpu % kPeriods.timer != 0) continue;
    total += ledger.on_timer(cpu, in_kernel ? Origin::kKernel : Origin::kUserMode, true, kPeriods, nullptr).ns;
  }
  EXPECT_EQ(user + kernel + ledger.settle(kWhole), kWhole);
  EXPECT_NEAR(static_cast<double>(kernel) / kWhole, 0.3, 0.01);
}

TEST(CpuLedger, KernelTimeIsNotPassedOnToTheNextFunction) {
  constexpr Periods kFast{.clock = 100 * kMicrosecond, .timer = 4 * kMillisecond};
  constexpr std::array kKernelPercent{100U, 40U, 0U};
  CpuLedger ledger;
  std::mt19937 random(1);
  std::array<double, 3> truth{};
  std::array<double, 3> recorded{};
  int64_t cpu = 0;
  for (size_t turn = 0; turn < 30'000; ++turn) {
    const size_t function = turn % 3;
    for (auto periods = 10 + random() % 30; periods > 0; --periods) {
      cpu += kFast.clock;
      truth[function] += kFast.clock;
      const bool in_kernel = random() % 100 < kKernelPercent[function];
      if (!in_kernel) recorded[function] += ledger.on_user_clock(Origin::kUserMode, kFast);
      if (cpu % kFast.timer != 0) continue;
      recorded[function] +=
          ledger.on_timer(cpu, in_kernel ? Origin::kKernel : Origin::kUserMode, true, kFast, nullptr).ns;
    }
  }
  for (size_t function = 0; function < 3; ++function)
    EXPECT_NEAR(recorded[function] / cpu, truth[function] / cpu, 0.01);
}

TEST(CpuLedger, WithNoUserClockEachTickTakesTheTimeSinceTheLast) {
  CpuLedger ledger;
  ledger.start_at(100);
  EXPECT_EQ(ledger.on_timer(4100, Origin::kUserMode, false, kPeriods, nullptr).ns, 4000);
  EXPECT_EQ(ledger.on_timer(4600, Origin::kKernel, false, kPeriods, nullptr).ns, 500);
}

TEST(CpuLedger, TimeWithInterruptsKeptOutIsNotBlamedOnTheCallThatLetsThemIn) {
  CpuLedger ledger;
  const CpuLedger::Weight weight = ledger.on_timer(kSecond, Origin::kUnmasking, true, kPeriods, nullptr);
  EXPECT_EQ(weight.ns, kSecond);
  EXPECT_FALSE(weight.belongs_here);
}

TEST(CpuLedger, TimeThatAVirtualMachineLostIsPaidBack) {
  CpuLedger ledger;
  int64_t recorded = 0;
  int64_t cpu = 0;
  for (int period = 1; period <= 1000; ++period) {
    cpu += kPeriods.clock / 10 * 8;
    recorded += ledger.on_user_clock(Origin::kUserMode, kPeriods);
    if (period % 4 == 0) recorded += ledger.on_timer(cpu, Origin::kUserMode, true, kPeriods, nullptr).ns;
  }
  EXPECT_NEAR(recorded, cpu, 4 * kPeriods.clock);
}

TEST(CpuLedger, PeriodsThatTheUserClockMissesDoNotAllGoToOneFunction) {
  constexpr int64_t kStep = 2 * kMicrosecond, kWhole = kSecond;
  constexpr std::array kShares{0.6, 0.3, 0.1};
  for (unsigned seed = 1; seed <= 20; ++seed) {
    CpuLedger ledger;
    std::mt19937 random(seed);
    std::array<double, 3> recorded{};
    for (int64_t cpu = kStep; cpu <= kWhole; cpu += kStep) {
      const int64_t ms = cpu / kMillisecond % 100;
      double& total = recorded[(ms >= 60) + (ms >= 90)];
      if (cpu % kPeriods.clock == 0 && random() % 16 != 0) total += ledger.on_user_clock(Origin::kUserMode, kPeriods);
      if (cpu % kPeriods.timer == 0) total += ledger.on_timer(cpu, Origin::kUserMode, true, kPeriods, nullptr).ns;
    }
    const double sum = recorded[0] + recorded[1] + recorded[2];
    EXPECT_EQ(sum + ledger.settle(kWhole), kWhole);
    EXPECT_GT(sum, 0.95 * kWhole);
    for (size_t function = 0; function < 3; ++function) EXPECT_NEAR(recorded[function] / sum, kShares[function], 0.015);
  }
}

TEST(CpuLedger, NeverOwesMoreThanTenTicksWhenTheUserClockStops) {
  for (const int64_t stops_at : {int64_t{0}, kSecond}) {
    CpuLedger ledger;
    for (int64_t cpu = kPeriods.timer; cpu < 2 * kSecond; cpu += kPeriods.timer) {
      for (int period = 0; period < 4 && cpu < stops_at && ledger.accounted() < cpu; ++period)
        ledger.on_user_clock(Origin::kUserMode, kPeriods);
      ledger.on_timer(cpu, Origin::kUserMode, true, kPeriods, nullptr);
      ASSERT_LT(cpu - ledger.accounted(), 10 * kPeriods.timer);
    }
  }
}

TEST(CostLimit, SamplesThatCostMoreThanTheirIntervalGetAQuarterOfTheTime) {
  constexpr int64_t kInterval = 100 * kMicrosecond, kCost = 500 * kMicrosecond;
  CostLimit limit;
  int64_t spent = 0;
  for (int64_t time = 0; time < kSecond; time += kInterval) {
    if (!limit.allows(CostLimit::kDeep, kInterval)) continue;
    limit.charge(CostLimit::kDeep, kCost);
    spent += kCost;
  }
  EXPECT_NEAR(spent, 0.25 * kSecond, 0.01 * kSecond);
}

TEST(CostLimit, ADeepWalkNeitherStopsShallowOnesNorGivesThemItsTime) {
  CostLimit limit;
  limit.charge(CostLimit::kDeep, 30 * kMillisecond);
  EXPECT_FALSE(limit.allows(CostLimit::kDeep, kMillisecond));
  EXPECT_TRUE(limit.allows(CostLimit::kShallow, 120 * kMillisecond));
  EXPECT_EQ(limit.take_skipped(CostLimit::kShallow), 0);
  EXPECT_TRUE(limit.allows(CostLimit::kDeep, kMillisecond));
  EXPECT_EQ(limit.take_skipped(CostLimit::kDeep), kMillisecond);
}

// A thread that does as it is told, looked at every millisecond.
class FakeThread {
 public:
  void spend(ThreadState state, int64_t ns, const std::string& place = "") {
    if (state == ThreadState::kBlocked) ++switches_;
    place_ = state == ThreadState::kBlocked ? place : "";
    for (int64_t left = ns; left > 0; left -= kStep) {
      now_ += kStep;
      if (state == ThreadState::kRunning) cpu_ += kStep;
      if (now_ % kMillisecond == 0) ledger_.check(now_, cpu_, *this);
      if (now_ % (250 * kMillisecond) == 0) ledger_.flush(*this);
    }
    if (state == ThreadState::kRunnable) runnable_ += ns;  // The scheduler counts a wait once it is over.
  }

  std::map<std::string, int64_t> finish() {
    ledger_.finish(now_, cpu_, *this);
    return written_;
  }

  const std::map<std::string, int64_t>& written() const { return written_; }

  bool is_blocked() const { return !place_.empty(); }
  void keep_wait() { last_wait_ = place_; }
  std::optional<int64_t> time_runnable() const { return runnable_; }
  std::optional<uint64_t> voluntary_switches() const { return switches_; }
  void write(ThreadState state, WaitStack stack, int64_t /*end*/, int64_t ns) {
    written_[state == ThreadState::kRunnable ? "runnable"
             : stack == WaitStack::kLastWait ? last_wait_
                                             : "unknown"] += ns;
  }

 private:
  static constexpr int64_t kStep = 10 * kMicrosecond;
  WaitLedger ledger_{{}, 0};
  int64_t now_ = 0, cpu_ = 0, runnable_ = 0;
  uint64_t switches_ = 0;
  std::string place_, last_wait_;
  std::map<std::string, int64_t> written_;
};

TEST(WaitLedger, OneLongWaitIsExact) {
  FakeThread thread;
  thread.spend(ThreadState::kRunning, 3300 * kMicrosecond);
  thread.spend(ThreadState::kBlocked, kSecond, "read");
  thread.spend(ThreadState::kRunning, 5 * kMillisecond);
  EXPECT_EQ(thread.finish(), (std::map<std::string, int64_t>{{"read", kSecond}}));
}

TEST(WaitLedger, MostOfAWaitIsWrittenWhileItLasts) {
  FakeThread thread;
  thread.spend(ThreadState::kBlocked, 90 * kMillisecond, "pause");
  EXPECT_GE(thread.written().at("pause"), 65 * kMillisecond);
}

TEST(WaitLedger, AWaitForACoreIsNeverCalledBlocked) {
  FakeThread thread;
  for (int turn = 0; turn < 50; ++turn) {
    thread.spend(ThreadState::kRunnable, 21 * kMillisecond);
    thread.spend(ThreadState::kRunning, 3 * kMillisecond);
  }
  EXPECT_EQ(thread.finish(), (std::map<std::string, int64_t>{{"runnable", 1050 * kMillisecond}}));
}

TEST(WaitLedger, WaitsShorterThanTheChecksShareTheTimeFairly) {
  FakeThread thread;
  std::mt19937 random(1);
  std::map<std::string, int64_t> truth;
  const auto spend = [&](ThreadState state, const std::string& place, int most_steps) {
    const int64_t ns = static_cast<int64_t>(1 + random() % most_steps) * 10 * kMicrosecond;
    thread.spend(state, ns, place);
    truth[place] += ns;
  };
  for (int turn = 0; turn < 20'000; ++turn) {
    spend(ThreadState::kBlocked, "read", 90);
    spend(ThreadState::kRunnable, "runnable", 10);
    spend(ThreadState::kRunning, "", 20);
    spend(ThreadState::kBlocked, "futex", 30);
    spend(ThreadState::kRunning, "", 20);
  }
  std::map<std::string, int64_t> written = thread.finish();
  const auto whole = static_cast<double>(truth["read"] + truth["futex"] + truth["runnable"]);
  for (const std::string place : {"read", "futex", "runnable", "unknown"}) {
    EXPECT_NEAR(written[place] / whole, truth[place] / whole, 0.02) << place;
  }
}

}  // namespace
}  // namespace strobo::recorder
