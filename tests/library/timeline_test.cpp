// What happens at a time: markers, counters, spans, frames, events, tasks and tracks.
#include <algorithm>
#include <limits>

#include "library/checks.h"
#include "library/workloads.h"

namespace strobo::test {

FRAME void mark_with_stack() {
  STROBO_LABEL("marking");
  mark("with stack", {.with_stack = true});
}

FRAME void take_backtrace(Backtrace& backtrace) {
  STROBO_LABEL("invalidating");
  backtrace = Backtrace::take();
}

namespace {

class Timeline : public testing::Test {
 protected:
  void SetUp() override { ASSERT_OK(profiler.start()); }

  // An instant after the start that is at least so long ago, from which to plant times.
  static Time origin(Duration length) {
    const Time time = Clock::now() + 1ms;
    std::this_thread::sleep_for(length + 2ms);
    return time;
  }

  Json report(const Names& options = {}) { return Saved(profiler).report(options); }

  Profiler profiler;
};

testing::AssertionResult is_exactly(double ns, Duration planted) { return is_between(ns, planted, planted); }

TEST_F(Timeline, MarkersKeepTheirCategoryThreadAndTypedFields) {
  on_thread("loader", [] {
    STROBO_MARK_WITH("fetch", {.category = "network",
                               .fields = {{"status", -404},
                                          {"ratio", 0.25},
                                          {"url", "a \"quoted\" ü"},
                                          {"cached", true},
                                          {"wait", Duration(7ms)},
                                          {"size", Bytes{int64_t{1} << 40}},
                                          {"long", std::string(5000, 'x')}}});
  });
  const Json json = report({"--markers"});
  ASSERT_EQ(json.size("/markers"), 1U);
  EXPECT_EQ(json.string("/markers/0/name"), "fetch");
  EXPECT_EQ(json.string("/markers/0/category"), "network");
  EXPECT_EQ(json.string("/markers/0/thread"), "loader");
  EXPECT_EQ(json.number("/markers/0/duration_ns"), 0);
  EXPECT_EQ(json.number("/markers/0/fields/status"), -404);
  EXPECT_EQ(json.number("/markers/0/fields/ratio"), 0.25);
  EXPECT_EQ(json.string("/markers/0/fields/url"), "a \"quoted\" ü");
  EXPECT_TRUE(json.boolean("/markers/0/fields/cached"));
  EXPECT_EQ(json.number("/markers/0/fields/wait"), 7e6);
  EXPECT_EQ(json.number("/markers/0/fields/size"), 0x1p40);
  EXPECT_EQ(json.string("/markers/0/fields/long"), std::string(4096, 'x'));
  EXPECT_THAT(json.strings("/markers/0/stack"), IsEmpty());
}

TEST_F(Timeline, MarkersAreOnTheClockOfNowWhoeverTimesThem) {
  const Time start = origin(20ms);
  mark("planted", {.end = start});
  mark("interval", {.start = start, .end = start + 12ms});
  const Time before = Clock::now();
  STROBO_MARK("now");
  const Time after = Clock::now();
  const Json json = report({"--markers"});
  const auto number = [&](const char* name, const char* key) {
    return json.number(json.find("/markers", "name", name) + key);
  };
  EXPECT_TRUE(is_exactly(number("interval", "/duration_ns"), 12ms));
  EXPECT_TRUE(is_between(number("now", "/time_ns") - number("planted", "/time_ns"), before - start, after - start));
}

TEST_F(Timeline, MarkersTakeTheStackOfTheCallOrOfAnEarlierBacktrace) {
  mark_with_stack();
  Backtrace backtrace;
  on_thread("styler", [&] { take_backtrace(backtrace); });
  mark("restyle", {.backtrace = &backtrace});
  const Json json = report({"--markers"});
  const auto stack_of = [&](const char* name) { return json.strings(json.find("/markers", "name", name) + "/stack"); };
  const Names names = {"main", "mark_with_stack", "marking", "take_backtrace", "invalidating"};
  EXPECT_THAT(only(stack_of("with stack"), names), ElementsAre("main", "mark_with_stack", "marking"));
  EXPECT_THAT(only(stack_of("restyle"), names), ElementsAre("take_backtrace", "invalidating"));
  for (const char* name : {"with stack", "restyle"}) EXPECT_THAT(stack_of(name), Each(Not(HasSubstr("strobo_"))));

  ASSERT_OK(profiler.stop());
  EXPECT_EQ(strobo_backtrace_take(), nullptr);
}

TEST_F(Timeline, EveryMarkerOfManyThreadsIsKeptOrCounted) {
  constexpr int kEach = 5000;
  {
    std::array<std::jthread, 4> threads;
    for (std::jthread& thread : threads) {
      thread = std::jthread([] {
        for (int count = 0; count < kEach; ++count) const Span step("step");
      });
    }
  }
  const Saved saved(profiler);
  EXPECT_EQ(saved.report({"--spans", "step"}).number("/spans/0/count") + saved.info().number("/dropped_markers"),
            4 * kEach);
}

TEST_F(Timeline, CountersGiveTheirRangeAndLastValue) {
  for (const int value : {5, -2, 40}) STROBO_COUNTER("queue", value);
  on_thread("other", [] { counter("queue", 7.5), counter("heap", 1e12); });
  const Json json = report();
  const std::string queue = json.find("/counters", "name", "queue");
  EXPECT_EQ(json.number(queue + "/count"), 4);
  EXPECT_EQ(json.number(queue + "/min"), -2);
  EXPECT_EQ(json.number(queue + "/max"), 40);
  EXPECT_EQ(json.number(queue + "/last"), 7.5);
  EXPECT_EQ(json.number(json.find("/counters", "name", "heap") + "/last"), 1e12);
}

TEST_F(Timeline, SpansGivePlantedPercentiles) {
  const Time start = origin(100ms);
  for (int index = 0; index < 100; ++index)
    mark("query", {.start = start, .end = start + (index * 37 % 100 + 1) * 1ms});
  const Json json = report({"--spans", "query"});
  EXPECT_EQ(json.number("/spans/0/count"), 100);
  EXPECT_TRUE(is_between(json.number("/spans/0/p50_ns"), 50ms, 51ms));
  EXPECT_TRUE(is_between(json.number("/spans/0/p99_ns"), 99ms, 100ms));
  EXPECT_TRUE(is_exactly(json.number("/spans/0/slowest/0/duration_ns"), 100ms));
  EXPECT_TRUE(is_exactly(json.number("/spans/0/slowest/1/duration_ns"), 99ms));
}

TEST_F(Timeline, SpansFilterSamplesAndMayEndWithFieldsOrNotAtAll) {
  first_work();
  Span parse("parse");
  second_work();
  parse.finish({.category = "html", .fields = {{"nodes", 12}}});
  STROBO_SPAN("hang");
  third_work();
  const Saved saved(profiler);
  EXPECT_THAT(saved.works({"--span", "parse"}), ElementsAre("second_work"));
  EXPECT_THAT(saved.works({"--span", "hang"}), ElementsAre("third_work"));
  EXPECT_EQ(saved.report({"--spans", "hang"}).number("/spans/0/unfinished"), 1);
  const Json json = saved.report({"--markers"});
  const std::string marker = json.find("/markers", "name", "parse");
  EXPECT_EQ(json.string(marker + "/category"), "html");
  EXPECT_EQ(json.number(marker + "/fields/nodes"), 12);
}

TEST_F(Timeline, TheSlowFrameIsFoundWithWhatOnlyItDid) {
  constexpr uint64_t kFrames = 30;
  Duration longest_typical{};
  for (uint64_t number = 0; number < kFrames; ++number) {
    const Time start = Clock::now();
    {
      STROBO_FRAME(number);
      first_work(4ms);
    }
    longest_typical = std::max(longest_typical, Clock::now() - start);
  }
  const Time start = Clock::now();
  Duration extra{};
  {
    const Span frame(FrameNumber{1234});
    first_work(4ms);
    extra = second_work(longest_typical + 100ms);  // The slowest, whatever held up the others.
  }
  const Duration elapsed = Clock::now() - start;

  const Json json = report({"--frames"});
  EXPECT_EQ(json.number("/spans/0/count"), kFrames + 1);
  EXPECT_TRUE(is_between(json.number("/spans/0/p50_ns"), 4ms, longest_typical));
  EXPECT_EQ(json.number("/spans/0/slowest/0/number"), 1234);
  EXPECT_TRUE(is_between(json.number("/spans/0/slowest/0/duration_ns"), extra, elapsed));
  const std::string culprit = json.find("/spans/0/excess", "name", "second_work");
  EXPECT_GT(json.number(culprit + "/slow_ns"), 0);
  EXPECT_EQ(json.number(culprit + "/typical_ns"), 0);
}

TEST_F(Timeline, ResponsivenessIsTheDelayAtEachSample) {
  constexpr Duration kQueued = 2s;
  Duration stalled{};
  Duration elapsed{};
  on_thread("stalled", [&] {
    const Time start = Clock::now();
    {
      const Event event(start - kQueued);
      stalled = first_work(200ms);
    }
    elapsed = Clock::now() - start;
  });
  Duration longest_event{};
  on_thread("lively", [&] {
    for (int count = 0; count < 100; ++count) {
      const Time start = Clock::now();
      {
        STROBO_EVENT(0);
        second_work(500us);
      }
      longest_event = std::max(longest_event, Clock::now() - start);
    }
  });
  third_work();

  const Json json = report();
  EXPECT_THAT(json.strings("/responsiveness", "thread"), UnorderedElementsAre("stalled", "lively"));
  const std::string slow = json.find("/responsiveness", "thread", "stalled");
  EXPECT_TRUE(is_between(json.number(slow + "/max_ns"), kQueued + stalled * 3 / 4, kQueued + elapsed));
  EXPECT_TRUE(is_between(json.number(slow + "/p50_ns"), kQueued + stalled / 4, kQueued + elapsed - stalled / 4));
  EXPECT_TRUE(is_between(json.number(json.find("/responsiveness", "thread", "lively") + "/max_ns"), 0s, longest_event));
}

TEST_F(Timeline, TasksGiveWhoPostedWhoRanAndTheWaitBetween) {
  std::array<Time, 5> times;
  Task task;
  on_thread("poster", [&] {
    times[0] = Clock::now();
    task = Task::post("decode");
    times[1] = Clock::now();
  });
  std::this_thread::sleep_for(50ms);
  Duration ran{};
  on_thread("runner", [&] {
    times[2] = Clock::now();
    {
      const Span run("decode", task);
      times[3] = Clock::now();
      ran = first_work();
    }
    times[4] = Clock::now();
    second_work();
  });

  const Saved saved(profiler);
  const Json json = saved.report();
  EXPECT_THAT(json.strings("/tasks", "name"), ElementsAre("decode"));
  EXPECT_EQ(json.number("/tasks/0/count"), 1);
  EXPECT_THAT(json.strings("/tasks/0/posted_by"), ElementsAre("poster"));
  EXPECT_THAT(json.strings("/tasks/0/run_by"), ElementsAre("runner"));
  EXPECT_TRUE(is_between(json.number("/tasks/0/wait_p50_ns"), times[2] - times[1], times[3] - times[0]));
  EXPECT_TRUE(is_between(json.number("/tasks/0/run_p50_ns"), ran, times[4] - times[2]));
  EXPECT_THAT(saved.works({"--span", "decode"}), ElementsAre("first_work"));
}

// The track's span must lie where the marker called "expected" does.
void expect_in_place(const Json& json, const std::string& track) {
  const std::string span = json.find("/markers", "name", "draw");
  const std::string expected = json.find("/markers", "name", "expected");
  EXPECT_EQ(json.string(span + "/track"), track);
  for (const char* key : {"/time_ns", "/duration_ns"}) {
    EXPECT_TRUE(is_exactly(json.number(span + key) - json.number(expected + key), 0s)) << key;
  }
}

TEST_F(Timeline, ATrackWithAKnownRateNeedsOneCalibration) {
  constexpr uint64_t kZero = uint64_t{1} << 62;  // Beyond what a double holds exactly.
  const Time start = origin(30ms);
  Track gpu("GPU", 1e6);
  ASSERT_OK(gpu.status());
  gpu.calibrate(kZero + 25'000, start + 25ms);
  gpu.span("draw", kZero + 10'001, kZero + 17'001);
  mark("expected", {.start = start + 10'001us, .end = start + 17'001us});
  const Json json = report({"--markers", "--spans", "draw"});
  expect_in_place(json, "GPU");
  EXPECT_EQ(json.string("/spans/0/track"), "GPU");
  EXPECT_TRUE(is_exactly(json.number("/spans/0/p50_ns"), 7ms));
}

TEST_F(Timeline, ATrackLearnsItsRateFromTwoCalibrations) {
  const Time start = origin(40ms);
  Track audio("audio");
  audio.calibrate(1000, start);
  audio.calibrate(1000 + 48 * 20, start + 20ms);
  audio.span("draw", 1000 + 48 * 25, 1000 + 48 * 35);
  mark("expected", {.start = start + 25ms, .end = start + 35ms});
  expect_in_place(report({"--markers"}), "audio");
}

TEST_F(Timeline, ATrackFollowsTheDriftOfItsClock) {
  const Time start = origin(40ms);
  Track gpu("GPU", 1e6);
  gpu.calibrate(1, start - 2s);
  gpu.calibrate(2'012'001, start + 10ms);  // It has gained 2 ms.
  gpu.span("draw", 2'022'001, 2'032'001);
  mark("expected", {.start = start + 20ms, .end = start + 30ms});
  expect_in_place(report({"--markers"}), "GPU");
}

TEST_F(Timeline, NonsenseSpoilsNoRecording) {
  EXPECT_TRUE(fails_with(Track("GPU", -1).status(), STROBO_INVALID));
  Track uncalibrated("uncalibrated");
  uncalibrated.span("draw", 1, 2);
  Track backwards("backwards", 1e9);
  backwards.calibrate(1000);
  backwards.span("draw", std::numeric_limits<uint64_t>::max(), 0);
  mark("reversed", {.start = Clock::now() + 1h});
  mark(static_cast<const char*>(nullptr));
  mark("\xff\xfe", {.fields = {{"nan", std::numeric_limits<double>::quiet_NaN()}}});
  counter("infinite", std::numeric_limits<double>::infinity());
  const Span never_posted("task", Task());
  STROBO_STATE(1000);
  STROBO_EVENT(strobo_now() + Duration(1h).count());
  first_work();
  mark("sound");

  const Saved saved(profiler);
  EXPECT_THAT(saved.markers(), Contains("sound"));
  EXPECT_THAT(saved.works(), ElementsAre("first_work"));
  const Json info = saved.info();
  EXPECT_EQ(info.number("/file/damaged_records"), 0);
  EXPECT_LT(info.number("/duration_ns"), Duration(kDeadline).count());
}

}  // namespace
}  // namespace strobo::test
