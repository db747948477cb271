// What the library's tests say about statuses, times and recordings.
#pragma once

#include <gmock/gmock.h>
#include <strobo/strobo.hpp>

#include <string>
#include <vector>

#include "support/files.h"
#include "support/strobo.h"

#define ASSERT_OK(status) ASSERT_TRUE(::strobo::test::is_ok(status))
#define EXPECT_OK(status) EXPECT_TRUE(::strobo::test::is_ok(status))

namespace strobo::test {

using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::IsSupersetOf;
using testing::Not;
using testing::UnorderedElementsAre;

constexpr uint64_t kSmallestRing = 256 << 10;

using Names = std::vector<std::string>;

testing::AssertionResult is_ok(const Status& status);
// The status has this code, and a message that holds `word` in any letter case.
testing::AssertionResult fails_with(const Status& status, strobo_status code, const std::string& word = "");

// For an interval that the program has bracketed with readings of its own.
testing::AssertionResult is_between(double ns, Duration least, Duration most);
// For a sum of samples, which is only an estimate.
testing::AssertionResult is_about(double ns, Duration measured);

// The frames that are among `names`.
Names only(Names frames, const Names& names);

// Of these names, those that each stack under `innermost` has, root first. Equal results are given once.
std::vector<Names> orders_of(const std::vector<FoldedStack>& stacks, const std::string& innermost, const Names& names);

// A recording in a file of its own, read through the `strobo` command.
class Saved {
 public:
  Saved() = default;  // The test writes it.
  explicit Saved(Profiler& profiler, const SaveOptions& options = {});

  const std::string& path() const { return path_; }
  Json info() const { return info_of(path_); }
  Json report(const Names& options = {}) const { return report_of(path_, options); }
  std::vector<FoldedStack> stacks(const std::string& metric = "cpu", const Names& options = {}) const {
    return folded_stacks(path_, metric, options);
  }

  // Each name once, in no order.
  Names frames(const std::string& metric = "cpu", const Names& options = {}) const;
  Names threads(const std::string& metric = "cpu") const;
  Names markers() const;
  // Which of first_work, second_work and third_work have CPU time, in that order.
  Names works(const Names& options = {}) const;

 private:
  TempDir folder_;
  std::string path_ = folder_ / "saved.strobo";
};

// Saves until the waits hold `frame`, since a thread that is not running is found some time later.
std::vector<FoldedStack> stacks_once_waiting_in(Profiler& profiler, const std::string& frame);

// The same for CPU time.
bool comes_to_hold(Profiler& profiler, const std::string& frame);

}  // namespace strobo::test
