#include "library/schedule.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <limits>
#include <vector>

namespace strobo::library {
namespace {

using testing::ElementsAre;

struct FakeClock {
  int64_t time = 1000;
  std::vector<int64_t> costs = {0};  // Of each sample, in turn.
  int64_t lateness = 0;              // Of each wake-up.
  int64_t stopped_at = std::numeric_limits<int64_t>::max();
  std::vector<int64_t> samples, durations;

  int64_t now() const { return time; }

  bool sleep_until(int64_t due) {
    if (due > time) time = due + lateness;
    return time < stopped_at;
  }

  bool take_sample() {
    samples.push_back(time);
    time += costs[(samples.size() - 1) % costs.size()];
    return true;
  }

  void finish_burst(int64_t duration) { durations.push_back(duration); }

  void run(int64_t delay, uint32_t bursts, int64_t burst_interval, uint32_t samples_per_burst, int64_t interval) {
    run_schedule({0, delay, bursts, burst_interval, samples_per_burst, interval}, time, *this);
  }
};

TEST(Schedule, ByDefaultIsOneBurstOf300SamplesAtOnce) {
  FakeClock clock;
  run_schedule(STROBO_SAMPLER_DEFAULTS, clock.time, clock);
  ASSERT_EQ(clock.samples.size(), 300);
  EXPECT_EQ(clock.samples.front(), 1000);
  EXPECT_THAT(clock.durations, ElementsAre(299 * int64_t{100'000'000}));
}

TEST(Schedule, BurstsAreTimedFromStartToStartAfterTheDelay) {
  FakeClock clock;
  clock.run(500, 3, 1000, 2, 100);
  EXPECT_THAT(clock.samples, ElementsAre(1500, 1600, 2500, 2600, 3500, 3600));
}

TEST(Schedule, TheTimeThatSamplingTakesIsDeductedFromTheWaits) {
  FakeClock clock{.costs = {30, 70, 10}};
  clock.run(0, 2, 1000, 3, 100);
  EXPECT_THAT(clock.samples, ElementsAre(1000, 1100, 1200, 2000, 2100, 2200));
  EXPECT_THAT(clock.durations, ElementsAre(210, 210));
}

TEST(Schedule, LateWakeUpsDoNotAddUp) {
  FakeClock clock{.lateness = 7};
  clock.run(0, 100, 1'000'000, 1000, 100);
  EXPECT_EQ(clock.samples[999], 1000 + 999 * 100 + 7);
  EXPECT_EQ(clock.samples[99'000], 1000 + 99 * 1'000'000 + 7);
}

TEST(Schedule, AfterASlowSampleNoneAreCrowdedTogether) {
  FakeClock clock{.costs = {350, 0, 0, 0}};
  clock.run(0, 1, 0, 4, 100);
  EXPECT_THAT(clock.samples, ElementsAre(1000, 1350, 1450, 1550));
}

TEST(Schedule, ABurstThatOutlastsItsIntervalIsFollowedAtOnce) {
  FakeClock clock{.costs = {10}};
  clock.run(0, 2, 50, 2, 100);
  EXPECT_THAT(clock.samples, ElementsAre(1000, 1100, 1110, 1210));
}

TEST(Schedule, AStopKeepsOnlyCompleteBursts) {
  FakeClock clock{.stopped_at = 2150};
  clock.run(0, 3, 1000, 3, 100);
  EXPECT_THAT(clock.samples, ElementsAre(1000, 1100, 1200, 2000, 2100));
  EXPECT_EQ(clock.durations.size(), 1);
}

}  // namespace
}  // namespace strobo::library
