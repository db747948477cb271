#include "recorder/suspension/tick_ledger.h"

#include <gtest/gtest.h>

#include <array>
#include <functional>
#include <random>

namespace strobo::recorder {
namespace {

constexpr int64_t kPeriod = 1000, kWindowsStep = 15'625, kLength = 10'000'000;

enum Doing : uint8_t { kFirst, kSecond, kPreempted, kWaiting };

struct Outcome {
  std::array<double, 4> truth{}, found{};
  double missed = 0;
};

// Looks at a thread on a grid, as the watcher does. Times are microseconds.
Outcome follow(int64_t cpu_step, const std::function<Doing(int64_t)>& doing_at) {
  Outcome outcome;
  TickLedger ledger{};
  int64_t cpu = 0, accounted = 0;
  for (int64_t time = 10; time <= kLength; time += 10) {
    const Doing doing = doing_at(time);
    outcome.truth[doing] += 10;
    cpu += doing <= kSecond ? 10 : 0;
    if (time % kPeriod != 0) continue;
    const int64_t owed = cpu - cpu % cpu_step - accounted;
    const int64_t weight = doing == kWaiting ? ledger.on_waiting(kPeriod, owed, {kPeriod, cpu_step})
                                             : ledger.on_running(kPeriod, owed, {kPeriod, cpu_step});
    accounted += weight;
    (doing == kWaiting ? outcome.missed : outcome.found[doing == kSecond ? kSecond : kFirst]) += weight;
    outcome.found[doing == kWaiting ? kWaiting : kPreempted] += ledger.take_off_core();
  }
  return outcome;
}

class Ticks : public testing::TestWithParam<int64_t> {};

TEST_P(Ticks, LeaveOutTheTimeThatAThreadIsPreempted) {
  const Outcome outcome = follow(GetParam(), [](int64_t time) { return time / 7300 % 3 == 0 ? kFirst : kPreempted; });
  EXPECT_NEAR(outcome.found[kFirst], outcome.truth[kFirst], 2 * GetParam() + kPeriod);
  EXPECT_NEAR(outcome.found[kPreempted], outcome.truth[kPreempted], 2 * GetParam() + kPeriod);
}

TEST_P(Ticks, ShareTimeFairlyBetweenShortBurstsAndLongWork) {
  std::minstd_rand random(1);
  Doing now = kWaiting;
  const Outcome outcome = follow(GetParam(), [&](int64_t time) {
    if (time % 200 == 10) now = random() % 4 == 0 ? kFirst : kWaiting;
    return time % 100'000 < 20'000 ? kSecond : now;
  });
  for (const Doing doing : {kFirst, kSecond})
    EXPECT_NEAR(outcome.found[doing], outcome.truth[doing], 0.015 * kLength) << +doing;
  // Looks that find more bursts than there were by chance cannot be told from preemption.
  EXPECT_NEAR(outcome.found[kWaiting] + outcome.found[kPreempted], outcome.truth[kWaiting], 0.015 * kLength);
  EXPECT_LT(outcome.found[kPreempted], 0.02 * kLength);
}

TEST_P(Ticks, GiveWorkThatTheyNeverSeeToNoFunction) {
  const Outcome outcome =
      follow(GetParam(), [](int64_t time) { return time % kPeriod / 100 == 3 ? kFirst : kWaiting; });
  EXPECT_EQ(outcome.found[kFirst], 0);
  EXPECT_NEAR(outcome.missed, outcome.truth[kFirst], 0.005 * kLength);
  EXPECT_NEAR(outcome.found[kWaiting], outcome.truth[kWaiting], 0.005 * kLength);
}

INSTANTIATE_TEST_SUITE_P(WithAnExactAndACoarseClock, Ticks, testing::Values(1, kWindowsStep));

}  // namespace
}  // namespace strobo::recorder
