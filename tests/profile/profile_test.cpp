#include "profile/profile.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "profile/recording_maker.h"
#include "profile/tables.h"
#include "profile/text.h"

namespace strobo::test {
namespace {

using profile::Filter;
using profile::Metric;
using profile::Profile;
using testing::ElementsAre;
using testing::HasSubstr;

class Demo : public testing::Test {
 protected:
  // As "name self/total", in milliseconds or samples.
  std::vector<std::string> costs(Metric metric, const Filter& filter = {}) const {
    const Profile profile(recording, metric, filter);
    const uint64_t unit = metric == Metric::kSamples ? 1 : kMs;
    std::vector<std::string> lines;
    for (const profile::FunctionCost& cost : function_costs(profile)) {
      lines.push_back(
          fmt::format("{} {}/{}", profile.functions()[cost.function].name, cost.self / unit, cost.total / unit));
    }
    return lines;
  }

  std::string complaint(const Filter& filter) const {
    try {
      return Profile(recording, Metric::kCpu, filter).warnings().at(0);
    } catch (const std::runtime_error& error) {
      return std::string("error: ") + error.what();
    }
  }

  profile::Recording recording = profile::parse_recording(demo_recording());
};

TEST_F(Demo, RecursionCountsOnceAndInlinedFunctionsHaveTheirOwnTime) {
  EXPECT_THAT(costs(Metric::kCpu), ElementsAre("work 5/6", "run 1/3", "mix 1/1", "main 0/4"));
  EXPECT_EQ(costs(Metric::kSamples), costs(Metric::kCpu));
  EXPECT_THAT(costs(Metric::kWall), ElementsAre("nap 12/12", "work 5/6", "run 1/3", "mix 1/1", "main 0/16"));
}

TEST_F(Demo, ThreadsAreChosenByNameIdOrMain) {
  EXPECT_THAT(costs(Metric::kCpu, {.threads = {"WORK"}}), ElementsAre("work 2/2", "run 0/2"));
  EXPECT_THAT(costs(Metric::kCpu, {.threads = {"200", "101"}}), ElementsAre("work 2/2", "run 1/3"));
  EXPECT_THAT(costs(Metric::kCpu, {.threads = {"main"}}), ElementsAre("work 3/4", "mix 1/1", "run 1/1", "main 0/4"));
}

TEST_F(Demo, ARangeTakesItsPartOfAWait) {
  EXPECT_THAT(costs(Metric::kWall, {.from_ns = 3 * kMs, .to_ns = 7 * kMs}),
              ElementsAre("nap 3/3", "mix 1/1", "main 0/4", "work 0/1"));
  EXPECT_THAT(costs(Metric::kWall, {.from_ns = 6 * kMs, .to_ns = 8 * kMs}), ElementsAre("nap 2/2", "main 0/2"));
}

TEST_F(Demo, RangesThatMeetAddUpToTheWhole) {
  for (uint64_t split = kMs; split < 19 * kMs; split += kMs / 4) {
    EXPECT_EQ(Profile(recording, Metric::kWall, {.to_ns = split}).total() +
                  Profile(recording, Metric::kWall, {.from_ns = split}).total(),
              19 * kMs);
  }
}

TEST_F(Demo, FocusAndIgnoreSeeInlinedFunctions) {
  EXPECT_THAT(costs(Metric::kCpu, {.focus = {"mix"}}), ElementsAre("mix 1/1", "main 0/1", "work 0/1"));
  EXPECT_THAT(costs(Metric::kCpu, {.focus = {"work"}, .ignore = {"mix", "run"}}), ElementsAre("work 3/3", "main 0/3"));
}

TEST_F(Demo, AFilterThatMatchesNothingSaysSo) {
  EXPECT_EQ(complaint({.threads = {"io"}}),
            "error: --threads: no thread matches 'io'; the recording has Worker, app, tool");
  EXPECT_THAT(complaint({.threads = {"io", "app"}}), testing::StartsWith("--threads: no thread matches 'io'"));
  EXPECT_EQ(complaint({.focus = {"parse"}}), "error: --focus: no function's name contains 'parse'");
  EXPECT_EQ(complaint({.ignore = {"parse"}}), "--ignore: no function's name contains 'parse'");
  EXPECT_THAT(complaint({.from_ns = 21 * kMs}), HasSubstr("error: --from is past the end"));
  EXPECT_THAT(complaint({.from_ns = 2 * kMs, .to_ns = kMs}), HasSubstr("error: --to must be later"));
}

TEST_F(Demo, AWholeNameBeatsAPartOfOne) {
  recording = profile::parse_recording(demo_recording("app.c", "net::work_queue<int>::run(int)"));
  EXPECT_EQ(Profile(recording, Metric::kCpu, {.focus = {"run"}}).total(), 3 * kMs);
  recording = profile::parse_recording(demo_recording("app.c", "text::or<int>"));
  EXPECT_EQ(Profile(recording, Metric::kCpu, {.focus = {"or"}}).total(), kMs);
  EXPECT_EQ(Profile(recording, Metric::kCpu, {.focus = {"ork"}}).total(), 6 * kMs);
}

TEST_F(Demo, TheTreeIsHeaviestFirstAndFoldsRecursion) {
  const Profile profile(recording, Metric::kWall);
  const auto rows = [&](double min_share) {
    std::vector<std::string> lines;
    for (const profile::TreeRow& row : tree_rows(profile, min_share)) {
      lines.push_back(fmt::format("{}{} x{} {}/{}", std::string(row.depth, ' '),
                                  profile.functions()[row.cost.function].name, row.repeats, row.cost.self / kMs,
                                  row.cost.total / kMs));
    }
    return lines;
  };
  EXPECT_THAT(rows(0), ElementsAre("main x1 0/16", " nap x1 0/12", "  [blocked: futex] x1 10/10", "  [runnable] x1 2/2",
                                   " work x1 3/4", "  mix x1 1/1", "run x1 1/3", " work x2 2/2"));
  EXPECT_THAT(rows(0.5), ElementsAre("main x1 0/16", " nap x1 0/12", "  [blocked: futex] x1 10/10"));
}

TEST(Text, WhatATerminalWouldActOnIsEscaped) {
  EXPECT_EQ(profile::printable("a\x1b[2J\n\u00e9\xff\u009b"), "a\\x1b[2J\\x0a\u00e9\\xff\\xc2\\x9b");
  EXPECT_EQ(profile::valid_utf8("\n\xe2\x82"), "\n\\xe2\\x82");
}

}  // namespace
}  // namespace strobo::test
