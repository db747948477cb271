#include "recorder/leavers.h"

#include <gtest/gtest.h>

#include <memory>

namespace strobo::recorder {
namespace {

using platform::kSecond;
constexpr int64_t kLeftAt = 5000 * kSecond;

// One that was forgotten would be found again, and have its CPU time counted twice.
TEST(Leavers, ACrowdThatEndsAtOnceIsRememberedWhileItQueues) {
  constexpr platform::ThreadId kFirst = 30'000, kCrowd = 10'000;
  const auto leavers = std::make_unique<Leavers>();
  for (platform::ThreadId id = kFirst; id < kFirst + kCrowd; ++id) leavers->add(id, kLeftAt);
  for (platform::ThreadId id = kFirst; id < kFirst + kCrowd; ++id) {
    ASSERT_TRUE(leavers->has(id, kLeftAt + 10 * kSecond, kCrowd)) << id;
  }
  EXPECT_FALSE(leavers->has(kFirst + kCrowd, kLeftAt, kCrowd));
}

TEST(Leavers, AnIdBecomesAnotherThreadsInTheEnd) {
  const auto leavers = std::make_unique<Leavers>();
  leavers->add(7, kLeftAt);
  EXPECT_TRUE(leavers->has(7, kLeftAt - kSecond, 2));
  EXPECT_FALSE(leavers->has(7, kLeftAt + 2 * kSecond, 2));
}

}  // namespace
}  // namespace strobo::recorder
