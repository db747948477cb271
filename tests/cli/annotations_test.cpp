// The commands, on recordings such as the library makes.
#include <bit>
#include <cmath>

#include "cli/commands.h"

namespace strobo::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

class Annotations : public Commands {
 protected:
  void SetUp() override { write_file(path, annotated_recording()); }

  Json report(std::vector<std::string> options = {}) const {
    options.insert(options.begin(), "--json");
    return Json(output("report", options));
  }
};

void expect_values(const Json& json, const std::map<std::string, double>& numbers,
                   const std::map<std::string, std::string>& strings = {}) {
  for (const auto& [key, value] : numbers) EXPECT_EQ(json.number(key), value) << key;
  for (const auto& [key, value] : strings) EXPECT_EQ(json.string(key), value) << key;
}

TEST_F(Annotations, TheReportHasASectionForEachKind) {
  const Outcome outcome = strobo("report");
  EXPECT_EQ(outcome.err, "");
  EXPECT_THAT(outcome.out, HasSubstr("100 ms  [graphics]  paint: b\n"));
  EXPECT_THAT(outcome.out, HasSubstr(R"(
CPU time by state
  Share          Value
  77.3%  340 ms  script
  22.7%  100 ms  none

Spans
  Count      p50      p99      Max  Span
    100  4.00 ms  24.0 ms  30.0 ms  frame
      2  5.00 ms  7.00 ms  7.00 ms  pass on GPU

Tasks
  Runs  Wait p50      p99      Max  Run p50  Posted by  Run by  Task
     3   2.00 ms  9.00 ms  9.00 ms  2.00 ms  app        Worker  job

Responsiveness: how long a new event would have waited
      p50      p99      Max  Thread
  3.00 ms  25.5 ms  30.0 ms  app

Counters
  Values  Min  Max  Last  Counter
       4   -2  9.5     4  queue

Tracks
  Busy           Spans  Track
  2.5%  11.0 ms      2  GPU
)"));
}

TEST_F(Annotations, AndSoHasItsJson) {
  expect_values(report(),
                {{"/states/0/weight", 340e6},
                 {"/spans/0/count", 100},
                 {"/spans/0/unfinished", 0},
                 {"/spans/0/p50_ns", 4e6},
                 {"/spans/0/p99_ns", 24e6},
                 {"/spans/0/max_ns", 30e6},
                 {"/tasks/0/count", 3},
                 {"/tasks/0/wait_p50_ns", 2e6},
                 {"/tasks/0/wait_p99_ns", 9e6},
                 {"/tasks/0/wait_max_ns", 9e6},
                 {"/tasks/0/run_p50_ns", 2e6},
                 {"/responsiveness/0/p50_ns", 3e6},
                 {"/responsiveness/0/p99_ns", 25.54e6},
                 {"/responsiveness/0/max_ns", 30e6},
                 {"/counters/0/count", 4},
                 {"/counters/0/min", -2},
                 {"/counters/0/max", 9.5},
                 {"/counters/0/last", 4},
                 {"/tracks/0/busy_ns", 11e6}},
                {{"/states/0/name", "script"},
                 {"/spans/0/name", "frame"},
                 {"/spans/0/track", ""},
                 {"/spans/1/track", "GPU"},
                 {"/tasks/0/name", "job"},
                 {"/tasks/0/posted_by/0", "app"},
                 {"/tasks/0/run_by/0", "Worker"},
                 {"/responsiveness/0/thread", "app"},
                 {"/counters/0/name", "queue"}});
}

TEST_F(Annotations, FramesShowsTheSlowestAndWhy) {
  EXPECT_THAT(output("report", {"--frames", "-n", "2"}), HasSubstr(R"(
frame
  Count 100, p50 4.00 ms, p99 24.0 ms, max 30.0 ms

  Slowest       Start  Frame  Thread
  30.0 ms  0.296000 s     70  app
  24.0 ms  0.156000 s     40  app

Wall time per instance in the slowest 2, against the other 98
     Slow  Typical  Module  Function
  23.0 ms        0  app     hitch
)"));
  const Json frames = report({"--frames"});
  expect_values(frames,
                {{"/spans/0/slowest/0/start_ns", 296e6},
                 {"/spans/0/slowest/0/duration_ns", 30e6},
                 {"/spans/0/slowest/0/number", 70},
                 {"/spans/0/excess/1/slow_ns", 26e6},
                 {"/spans/0/excess/1/typical_ns", 3e6}},
                {{"/spans/0/slowest/0/thread", "app"}, {"/spans/0/excess/0/name", "hitch"}});
  EXPECT_FALSE(frames.boolean("/spans/0/slowest/0/unfinished"));
}

TEST_F(Annotations, SpansAlsoTakesTracksAndTasks) {
  expect_values(report({"--spans", "pass"}), {{"/spans/0/slowest/0/start_ns", 104e6}}, {{"/spans/0/track", "GPU"}});
  expect_values(report({"--spans", "job"}), {{"/spans/0/count", 3}}, {{"/spans/0/slowest/0/thread", "Worker"}});
}

TEST_F(Annotations, MarkersListsFieldsAndStacks) {
  EXPECT_THAT(output("report", {"--markers", "saved"}), EndsWith(R"(
       Start  Duration  Thread  Marker
  0.050000 s            app     saved [io]
                                  slot = -7
                                  ratio = 2.5e-09
                                  path = b
                                  synced = true
                                  took = 3.00 ms
                                  size = 2.00 KiB
                                  at draw
                                  at saving
                                  at main
)"));
  const Json saved = report({"--markers", "saved"});
  expect_values(saved,
                {{"/markers/0/time_ns", 50e6},
                 {"/markers/0/duration_ns", 0},
                 {"/markers/0/fields/slot", -7},
                 {"/markers/0/fields/took", 3e6},
                 {"/markers/0/fields/size", 2048}},
                {{"/markers/0/name", "saved"},
                 {"/markers/0/category", "io"},
                 {"/markers/0/thread", "app"},
                 {"/markers/0/track", ""},
                 {"/markers/0/fields/path", "b"},
                 {"/markers/0/stack/0", "main"},
                 {"/markers/0/stack/1", "saving"}});
  EXPECT_DOUBLE_EQ(saved.number("/markers/0/fields/ratio"), 2.5e-9);
  EXPECT_TRUE(saved.boolean("/markers/0/fields/synced"));
}

TEST_F(Annotations, MarkersNeedsNoNameAndDoesNotTakeTheFileForOne) {
  EXPECT_EQ(report({"--markers"}).size("/markers"), 109U);
  EXPECT_EQ(Json(run_strobo({"report", path, "--markers", "--json"}).out).size("/markers"), 109U);
  EXPECT_EQ(Json(run_strobo({"report", "--json", path, "--markers"}).out).size("/markers"), 109U);
}

TEST_F(Annotations, GroupsAndFiltersAreSharedByAllOutputs) {
  expect_values(report({"--group-by", "tenant", "--metric", "wall"}),
                {{"/groups/0/weight", 346e6}, {"/groups/1/weight", 100e6}}, {{"/groups/0/value", "a"}});
  expect_values(report({"--group-by", "thread", "--tag", "tenant=b"}), {{"/groups/0/weight", 100e6}},
                {{"/groups/0/value", "app"}});
  EXPECT_EQ(output("export", {"--format", "folded", "--tag", "tenant", "--state", "none", "--span", "frame"}),
            "app;main;paint: b;draw 100000\n");
  EXPECT_THAT(output("report", {"--callers", "paint"}),
              ContainsRegex("Called by\n[^\n]*main\n\n[^\n]*Calls\n[^\n]*draw\n"));
  EXPECT_THAT(output("report", {"--tree"}), ContainsRegex("\u2514 paint: b\n[^\n]*\u2514 draw\n"));
}

TEST_F(Annotations, PprofReadsTagsAndStatesAsLabels) {
  output("export", {"--format", "pprof", "-o", folder / "out.pb.gz"});
  const auto pprof = [&](const std::string& option) {
    return run({.argv = {"go", "tool", "pprof", "-top", option, folder / "out.pb.gz"}}).out;
  };
  if (run({.argv = {"sh", "-c", "command -v go"}}).status != 0) GTEST_SKIP() << "Go is not installed";
  EXPECT_THAT(pprof("-tagfocus=tenant=b"), AllOf(HasSubstr("accounting for 100ms"), HasSubstr("paint: b")));
  EXPECT_THAT(pprof("-tagfocus=program_state=script"), HasSubstr("accounting for 340ms"));
}

TEST_F(Annotations, ANameThatMatchesNothingIsToldWhatThereIs) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases = {
      {{"--spans", "absent"}, "--spans: no span is named 'absent'; the recording has frame, job, pass"},
      {{"--markers", "absent"}, "the recording has frame, job, pass, saved"},
      {{"--group-by", "absent"}, "the keys are: tenant"}};
  for (const auto& [options, cause] : cases) {
    const Outcome outcome = strobo("report", options);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  }
}

TEST_F(Annotations, TheirTextStaysText) {
  const std::string text = "\x1b]0;x\a\"\\\n\u009b";
  write_file(path, annotated_recording(text));
  for (const std::vector<std::string>& options : std::vector<std::vector<std::string>>{
           {}, {"--group-by", "tenant"}, {"--markers", "saved"}, {"--tag", "tenant=c"}}) {
    const Outcome outcome = strobo("report", options);
    EXPECT_THAT(outcome.out + outcome.err, AllOf(HasSubstr("]0;x"), Not(HasSubstr("\x1b")), Not(HasSubstr("\u009b"))));
  }
  expect_values(report({"--markers", "saved", "--group-by", "tenant"}), {},
                {{"/markers/0/fields/path", text}, {"/groups/1/value", text}});
}

TEST_F(Annotations, ACounterThatIsNoNumberLeavesTheJsonValid) {
  AppMaker maker;
  for (const double value : {1.0, HUGE_VAL, std::nan("")})
    maker.add(format::Counter{kStart, "ratio", std::bit_cast<uint64_t>(value)});
  write_file(path, maker.finish(1));
  const Json json = report();
  EXPECT_EQ(json.number("/counters/0/min"), 1);
  EXPECT_THAT(json.text(), AllOf(HasSubstr("\"max\": null"), HasSubstr("\"last\": null")));
}

TEST_F(Annotations, ARecordingOfStatesClaimsNoCpuTime) {
  AppMaker maker;
  maker.by_library("", format::Mode::kStates);
  for (uint64_t ms = 1; ms <= 10; ++ms) {
    maker.add_sample({.thread = 1,
                      .time = kStart + ms * kMs,
                      .duration_ns = kMs,
                      .end = format::StackEnd::kNotWalked,
                      .program_state = ms <= 7 ? "gc" : ""},
                     {});
  }
  write_file(path, maker.finish(10));
  const Outcome outcome = strobo("report");
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("70.0%  7.00 ms  gc\n"), Not(HasSubstr("CPU")), Not(HasSubstr("Running"))));
  EXPECT_EQ(outcome.err, "");
  expect_values(report(), {{"/threads/0/wall_ns", 10e6}, {"/threads/0/running_ns", 0}}, {{"/metric", "wall"}});
  expect_values(info_of(path), {{"/cpu_ns", 0}, {"/samples", 10}, {"/rate_reached_hz", 1000}}, {{"/mode", "states"}});
  EXPECT_EQ(output("export", {"--format", "folded"}), "app;gc 7000\napp;[no stack] 3000\n");
  EXPECT_THAT(strobo("report", {"--metric", "cpu"}).err, HasSubstr("only wall time"));
}

TEST_F(Annotations, InfoSaysWhatTheLibraryHadOnAndLost) {
  AppMaker maker;
  maker.by_library("stacks,mine");
  maker.add(format::Thread{.key = 2, .discovered = true});
  maker.add(format::Health{.time = kStart, .dropped_markers = 5, .dropped_scopes = 6});
  write_file(path, maker.bytes());
  const Json info = info_of(path);
  expect_values(info, {{"/discovered_threads", 1}, {"/dropped_markers", 5}, {"/dropped_scopes", 6}},
                {{"/features/0", "stacks"}, {"/features/1", "mine"}});
  EXPECT_TRUE(info.boolean("/by_library"));
  EXPECT_FALSE(info.boolean("/file/finished"));
  EXPECT_THAT(output("info"), AllOf(HasSubstr("stacks, mine"), HasSubstr("1 thread, whose start may be missing"),
                                    HasSubstr("5 markers"), HasSubstr("6 labels")));
  EXPECT_THAT(strobo("report").err, AllOf(HasSubstr("has no end"), HasSubstr("5 markers"), HasSubstr("6 labels"),
                                          Not(HasSubstr("cut short"))));
}

TEST_F(Annotations, AGatherSaysWhenItsRingsReachBackUnequally) {
  AppMaker maker;
  maker.switch_to(2);
  maker.add(format::Horizon{kStart + 4 * kMs});
  write_file(path, maker.finish(10));
  EXPECT_THAT(strobo("report").err, HasSubstr("kept nothing of the first 4.00 ms"));
}

}  // namespace
}  // namespace strobo::test
