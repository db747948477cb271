#include "profile/comparison.h"

#include <gmock/gmock.h>

#include <random>

#include "profile/matching.h"
#include "profile/recording_maker.h"
#include "profile/student.h"

namespace strobo::test {
namespace {

using profile::Comparison;
using profile::Difference;
using profile::FunctionChange;
using profile::Verdict;
using testing::ElementsAre;
using testing::IsEmpty;

using Costs = std::vector<std::pair<std::string, double>>;  // In milliseconds.

// A build in which the functions lie at addresses that depend on `build`. One with no name stays unnamed.
void add_run(Comparison& comparison, Comparison::Side side, const Costs& costs, uint64_t build = 0) {
  AppMaker maker;
  const std::string id = "build " + std::to_string(build);
  maker.add(format::Module{2, kStart, 0x8000, 0x9000, 0x8000, "/bin/app-" + id, id});
  std::map<uint64_t, std::vector<Inlined>> names;
  for (uint64_t address = build; const auto& [name, ms] : costs) {
    if (++address; !name.empty()) names[address] = {{name}};
    for (int i = 0; i < ms; ++i) maker.run(1, {0x8000 + address});
  }
  const profile::Recording recording = profile::parse_recording(with_names(maker.finish(1), names));
  comparison.add(side, "file", profile::Profile(recording, std::nullopt));
}

// Five runs a side. Each has a pace of its own, and each function a little noise besides.
Difference noisy(const Costs& before, const Costs& after, unsigned seed, double pace_noise = 0.05) {
  std::mt19937 random(seed);
  std::normal_distribution<double> normal;
  Comparison comparison;
  for (int run = 0; run < 10; ++run) {
    Costs costs = run < 5 ? before : after;
    const double pace = 1 + pace_noise * normal(random);
    for (auto& [name, ms] : costs) ms *= pace * (1 + 0.03 * normal(random));
    add_run(comparison, run < 5 ? Comparison::kBefore : Comparison::kAfter, costs);
  }
  return comparison.finish(true);
}

std::vector<std::string> changed(const Difference& difference) {
  std::vector<std::string> names;
  for (const uint32_t index : ranked(difference, &FunctionChange::self)) {
    if (difference.functions[index].self.certain() != 0) names.push_back(difference.functions[index].name);
  }
  return names;
}

const Costs usual = {{"a", 400}, {"b", 200}, {"c", 200}, {"d", 150}, {"e", 40}, {"f", 10}};

TEST(Student, AgreesWithTheTables) {
  profile::StudentLimits limit;
  EXPECT_NEAR(limit(0.05, 1), 12.706, 0.001);
  EXPECT_NEAR(limit(0.05, 4.9), 2.776, 0.001);
  EXPECT_NEAR(limit(0.025, 7), 2.841, 0.001);
  EXPECT_NEAR(limit(0.05, 1e9), 1.962, 0.001);
}

TEST(Comparison, NoiseIsSeldomAChange) {
  int alarms = 0;
  for (unsigned seed = 0; seed < 40; ++seed) {
    const Difference difference = noisy(usual, usual, seed);
    alarms += changed(difference).empty() ? 0 : 1;
    EXPECT_NE(judge(difference, 0.05).outcome, Verdict::kFailed) << seed;
  }
  EXPECT_LE(alarms, 2);
}

TEST(Comparison, ASlowerFunctionComesFirstThoughRunsDifferByMore) {
  Costs slower = usual;
  slower[1].second *= 1.3;
  int found = 0;
  for (unsigned seed = 0; seed < 40; ++seed) {
    const std::vector<std::string> names = changed(noisy(usual, slower, seed, 0.15));
    found += !names.empty() && names[0] == "b" ? 1 : 0;
  }
  EXPECT_GE(found, 38);
}

TEST(Comparison, WhatStoodStillIsNotBlamedWhenTheRestMoved) {
  Costs faster = usual;
  for (const size_t i : {0, 2, 3, 4}) faster[i].second /= 2;
  const Difference difference = noisy(usual, faster, 1, 0);
  EXPECT_THAT(changed(difference), testing::Not(testing::Contains("b")));
  EXPECT_NEAR(difference.common.value, -0.5, 0.03);
  EXPECT_THAT(summary_of(difference), ElementsAre(testing::_, testing::HasSubstr("Most functions changed alike")));
}

TEST(Comparison, TheGateNeedsGrowthBeyondDoubt) {
  const auto verdict = [](const Costs& after, double pace_noise) {
    return judge(noisy(usual, after, 1, pace_noise), 0.05).outcome;
  };
  Costs after = usual;
  EXPECT_EQ(verdict(after, 0), Verdict::kPassed);
  EXPECT_EQ(verdict(after, 0.2), Verdict::kUnsure);
  after[0].first = "renamed";
  EXPECT_EQ(verdict(after, 0), Verdict::kPassed);
  after[0].second += 150;
  EXPECT_EQ(verdict(after, 0), Verdict::kFailed);
  after = usual;
  after[0].second -= 150;
  after[1].second += 150;
  EXPECT_EQ(verdict(after, 0), Verdict::kFailed);
}

TEST(Comparison, FunctionsAreMatchedAcrossBuilds) {
  Comparison comparison;
  add_run(comparison, Comparison::kBefore,
          {{"f.constprop.0", 300}, {"g(int) const", 200}, {"m::h::h0123456789abcdef", 100}, {"", 100}, {"", 50}});
  add_run(comparison, Comparison::kAfter,
          {{"", 150}, {"m::h::hfedcba9876543210", 100}, {"g", 200}, {"f.isra.0.cold", 300}}, 7);
  const Difference difference = comparison.finish(false);
  EXPECT_THAT(changed(difference), IsEmpty());
  EXPECT_EQ(ranked(difference, &FunctionChange::self).size(), 4U);
  EXPECT_THAT(difference.caveats, ElementsAre(testing::HasSubstr("sampling noise only")));
}

TEST(Matching, LeavesRealNamesAlone) {
  for (const char* name : {"main.part", "os.(*File).Read", "a::operator()", "[blocked (x)]", "f (inlined)", "a.b.1"}) {
    EXPECT_EQ(profile::without_parameters(profile::without_build_marks(name)), name);
  }
  EXPECT_EQ(profile::without_parameters(profile::without_build_marks("a::operator()(int (*)(int)) && [clone .cold]")),
            "a::operator()");
}

}  // namespace
}  // namespace strobo::test
