#include <fmt/core.h>
#include <gmock/gmock.h>

#include "profile/excess.h"
#include "profile/groups.h"
#include "profile/recording_maker.h"
#include "profile/series.h"
#include "profile/statistics.h"
#include "profile/tables.h"

namespace strobo::test {
namespace {

using format::Label;
using format::MarkerRole;
using format::StackEnd;
using format::ThreadState;
using profile::Filter;
using profile::Metric;
using profile::parse_recording;
using profile::Profile;
using profile::Recording;
using testing::ElementsAre;
using testing::HasSubstr;

// As "name slow/typical", in microseconds.
std::vector<std::string> excess_of(const Recording& recording, std::string_view name) {
  const Profile profile(recording, Metric::kCpu);
  std::vector<std::string> lines;
  for (const profile::Excess& excess : explain_slow(profile, spans_named(profile, name, "").at(0)).excess) {
    lines.push_back(fmt::format("{} {}/{}", profile.functions()[excess.function].name, excess.slow_ns / 1000,
                                excess.typical_ns / 1000));
  }
  return lines;
}

TEST(Labels, StandAmongInlinedFunctionsWhereTheyBegan) {
  const std::map<uint64_t, std::vector<Inlined>> names = {
      {0x10, {{"f", 5}, {"g", 15}, {"h", 25}}},    {0x11, {{"f", 4}, {"Label", 1}}},
      {0x12, {{"f", 5}, {"g", 14}, {"Label", 1}}}, {0x13, {{"f", 3}, {"g", 14}}},  // Another call of g.
      {0x14, {{"elsewhere", 5}, {"g", 15}}},       {0x20, {{"callee"}}}};
  const Label in_f{1, 0x1011, "F"};
  const Label in_g{1, 0x1012, "G"};
  const std::vector<std::pair<std::string, std::string>> cases = {
      {encoded(in_f), "f;F;g;h;callee"},
      {encoded(in_g), "f;g;G;h;callee"},
      {encoded(in_f, in_f, in_g, Label{1, 0, "late"}), "f;F;F;g;G;h;late;callee"},
      {encoded(in_g, in_f), "f;g;G;F;h;callee"},
      {encoded(Label{1, 0x1010, "here"}), "f;g;h;here;callee"},
      {encoded(Label{1, 0x1013, "earlier"}), "f;earlier;g;h;callee"},
      {encoded(Label{1, 0x1014, "returned"}), "f;returned;g;h;callee"},
      {encoded(Label{1, 0x9000, "no module"}), "f;g;h;no module;callee"},
      {encoded(Label{0, 0x1011, "root"}, Label{2, 0, "leaf", "", "text"}, Label{9, 0, ""}),
       "root;f;g;h;callee;leaf: text;[label]"}};
  AppMaker maker;
  for (const auto& [scopes, stack] : cases) maker.run(1, {0x1010, 0x1020}, 1, scopes);
  const std::string file = maker.finish(1);
  const Recording named = parse_recording(with_names(file, names));
  for (size_t i = 0; i < cases.size(); ++i) EXPECT_EQ(stack_text(named, i), cases[i].second);
  EXPECT_EQ(stack_text(parse_recording(file), 2), "app+0x10;F;F;G;late;app+0x20");
}

TEST(Labels, AreTheWholeStackWhereNoWalkWasAsked) {
  AppMaker maker;
  const format::Sample sample{.thread = 1, .time = kStart + kMs, .duration_ns = kMs, .end = StackEnd::kNotWalked};
  maker.add_sample(sample, {}, encoded(Label{0, 0x1011, "outer"}, Label{0, 0x1012, "inner"}));
  maker.add_sample(sample, {0x1010}, encoded(Label{0, 0x1011, "outer"}));
  maker.add_sample(sample, {});
  const Recording recording = parse_recording(maker.finish(1));
  EXPECT_EQ(stack_text(recording, 0), "outer;inner");
  EXPECT_EQ(stack_text(recording, 1), "outer;app+0x10");
  EXPECT_EQ(stack_text(recording, 2), "[no stack]");
  const profile::Statistics statistics = statistics_of(recording);
  EXPECT_EQ(statistics.samples, 3U);
  EXPECT_EQ(statistics.stacks.not_walked, 3U);
  EXPECT_EQ(statistics.stacks.cut, 0U);
}

TEST(Scopes, APreemptedThreadBorrowsThemAll) {
  AppMaker maker;
  maker.add_sample(
      {.thread = 1, .time = kStart + kMs, .duration_ns = kMs, .program_state = "gc"}, {0x1010},
      encoded(Label{1, 0, "sweep"}, format::Tag{"heap", "old"}, format::OpenSpan{.start = kStart, .name = "cycle"}));
  maker.add_sample({1, kStart + 4 * kMs, 3 * kMs, ThreadState::kRunnable, StackEnd::kBorrowed}, {});
  maker.run(20, {0x1010});
  const Recording recording = parse_recording(maker.finish(20));
  const Filter all{.focus = {"sweep"}, .tags = {"heap=old"}, .states = {"gc"}, .spans = {"cycle"}};
  EXPECT_EQ(Profile(recording, Metric::kWall, all).total(), 4 * kMs);
}

TEST(Spans, OneThatNoSampleNamesTakesItsPartOfAWait) {
  AppMaker maker;
  maker.add_sample({1, kStart + 10 * kMs, 10 * kMs, ThreadState::kBlocked}, {0x1010});
  maker.add_sample({2, kStart + 10 * kMs, 10 * kMs, ThreadState::kBlocked}, {0x1010});
  for (const uint64_t end : {3, 4, 11})
    maker.add(format::Marker{kStart + end * kMs, 1, MarkerRole::kSpan, 2 * kMs, "read"});
  const Recording recording = parse_recording(maker.finish(11));
  EXPECT_EQ(Profile(recording, Metric::kWall, {.spans = {"read"}}).total(), 4 * kMs);
  EXPECT_EQ(Profile(recording, Metric::kWall, {.from_ns = 2 * kMs, .to_ns = 9 * kMs, .spans = {"read"}}).total(),
            2 * kMs);
}

TEST(Spans, AHangShowsAsUnfinishedWithItsStack) {
  AppMaker maker;
  maker.add_sample({1, kStart + 9 * kMs, 8 * kMs, ThreadState::kBlocked, {}, "futex"}, {0x1010, 0x1020},
                   encoded(format::OpenSpan{.start = kStart + kMs, .name = "load"}));
  const Recording recording = parse_recording(maker.finish(10));
  const profile::SpanGroup group = span_groups(Profile(recording, {})).at(0);
  EXPECT_EQ(group.unfinished, 1U);
  EXPECT_EQ(group.durations.max_ns, 8 * kMs);
  EXPECT_THAT(excess_of(recording, "load"), ElementsAre("[blocked: futex] 8000/0", "app+0x20 8000/0"));
}

TEST(Spans, OneThatOnlyDidMoreOfTheSameIsExplainedByItsOwnTime) {
  AppMaker maker;
  uint64_t now = 0;
  for (const uint64_t ms : {4, 4, 6, 4}) {
    for (uint64_t i = 0; i < ms; ++i) maker.run(++now, {0x1010, 0x1020});
    maker.add(format::Marker{kStart + now * kMs, 1, MarkerRole::kSpan, ms * kMs, "step"});
  }
  EXPECT_THAT(excess_of(parse_recording(maker.finish(now)), "step"), ElementsAre("app+0x20 6000/4000"));
}

TEST(Responsiveness, IsWeightedByTimeAndGrowsThroughAWait) {
  AppMaker maker;
  maker.add_sample({.thread = 1,
                    .time = kStart + 900 * kMs,
                    .duration_ns = 900 * kMs,
                    .state = ThreadState::kBlocked,
                    .delay_ns = 0},
                   {0x1010});
  maker.add_sample({.thread = 1,
                    .time = kStart + 1000 * kMs,
                    .duration_ns = 100 * kMs,
                    .state = ThreadState::kBlocked,
                    .delay_ns = 100 * kMs},
                   {0x1020});
  maker.run(5, {0x1010}, 2);
  const Recording recording = parse_recording(maker.finish(1000));
  const std::vector<profile::Responsiveness> threads = responsiveness_of(Profile(recording, {}));
  ASSERT_EQ(threads.size(), 1U);
  EXPECT_THAT(threads[0].delays, testing::FieldsAre(0, 90 * kMs, 100 * kMs));
  EXPECT_THAT(responsiveness_of(Profile(recording, {}, {.from_ns = 920 * kMs, .to_ns = 940 * kMs})).at(0).delays,
              testing::FieldsAre(30 * kMs, 39'800'000, 40 * kMs));
}

class Annotated : public testing::Test {
 protected:
  uint64_t cpu_ms(const Filter& filter) const { return Profile(recording, {}, filter).total() / kMs; }

  std::string complaint(const Filter& filter) const {
    try {
      return Profile(recording, {}, filter).warnings().at(0);
    } catch (const std::runtime_error& error) {
      return std::string("error: ") + error.what();
    }
  }

  Recording recording = parse_recording(annotated_recording());
};

TEST_F(Annotated, FiltersChooseTheirPlantedTime) {
  EXPECT_EQ(cpu_ms({.tags = {"tenant=b"}}), 100U);
  EXPECT_EQ(cpu_ms({.tags = {"tenant=a", "tenant=b"}}), 440U);
  EXPECT_EQ(cpu_ms({.tags = {"tenant=b", "tenant"}}), 440U);
  EXPECT_EQ(cpu_ms({.states = {"script"}}), 340U);
  EXPECT_EQ(cpu_ms({.states = {"none"}}), 100U);
  EXPECT_EQ(cpu_ms({.focus = {"hitch"}, .spans = {"frame"}}), 40U);
  EXPECT_EQ(cpu_ms({.focus = {"paint"}}), 100U);
  EXPECT_EQ(cpu_ms({.ignore = {"paint: b"}}), 340U);
}

TEST(Tags, OfDifferentKeysMustAllHold) {
  AppMaker maker;
  maker.run(1, {0x1010}, 1, encoded(format::Tag{"x", "1"}));
  maker.run(2, {0x1010}, 1, encoded(format::Tag{"y", "a=b"}, format::Tag{"x", "1"}));
  maker.run(3, {0x1010});
  const Recording recording = parse_recording(maker.finish(3));
  EXPECT_EQ(Profile(recording, {}, {.tags = {"x", "y=a=b"}}).total(), kMs);
  EXPECT_THAT(groups_by(Profile(recording, {}), "y"),
              ElementsAre(testing::FieldsAre("[none]", 2 * kMs), testing::FieldsAre("a=b", kMs)));
}

TEST_F(Annotated, ANameThatMatchesNothingIsToldWhatThereIs) {
  EXPECT_EQ(complaint({.tags = {"user"}}), "error: --tag: no tag has the key 'user'; the recording has tenant");
  EXPECT_EQ(complaint({.tags = {"tenant=c"}}), "error: --tag: 'tenant' is never 'c'; its values are a, b");
  EXPECT_EQ(complaint({.tags = {"tenant=c", "tenant=a"}}), "--tag: 'tenant' is never 'c'; its values are a, b");
  EXPECT_THAT(complaint({.states = {"gc"}}), HasSubstr("'gc'; the recording has none, script"));
  EXPECT_THAT(complaint({.spans = {"pass"}}), HasSubstr("'pass'; the recording has frame, job"));
  EXPECT_EQ(complaint({.spans = {"job"}}), "error: no samples are left after --span");
  EXPECT_EQ(complaint({.tags = {"tenant=b"}, .states = {"script"}}), "error: no samples are left after --state");
}

TEST_F(Annotated, SlowFramesAreExplainedByWhatOnlyTheyCall) {
  EXPECT_THAT(excess_of(recording, "frame"),
              ElementsAre("hitch 23000/0", "update 26000/3000", "work 23000/3000", "[blocked] 3000/0"));
}

TEST_F(Annotated, MarkersAndCountersFollowTheRangeAndTheThreads) {
  const Profile early(recording, {}, {.from_ns = 15 * kMs, .to_ns = 35 * kMs});
  EXPECT_THAT(counter_ranges(early), ElementsAre(testing::FieldsAre(0, 2, -2, 9.5, -2)));
  EXPECT_EQ(span_groups(early).at(0).instances.size(), 6U);
  EXPECT_EQ(task_groups(early).at(0).count, 1U);

  const Profile worker(recording, {}, {.threads = {"worker"}});
  EXPECT_EQ(task_groups(worker).at(0).count, 3U);
  EXPECT_THAT(span_groups(worker), testing::IsEmpty());
  EXPECT_THAT([&] { spans_named(worker, "frame", "--frames"); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("the filter leaves no span")));
}

}  // namespace
}  // namespace strobo::test
