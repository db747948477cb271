// The commands, on recordings whose numbers are known.
#include "cli/commands.h"

#include <csignal>
#include <filesystem>

namespace strobo::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

TEST_F(Commands, ReportShowsFunctionsThreadsAndProcesses) {
  const Outcome outcome = strobo("report");
  EXPECT_EQ(outcome.err, "");
  EXPECT_EQ(outcome.out, R"(app 'a b'
20.0 ms elapsed, 7.00 ms of CPU time, 7 samples

Functions by CPU time
   Self           Total           Module  Function
  71.4%  5.00 ms  85.7%  6.00 ms  app     work
  14.3%  1.00 ms  42.9%  3.00 ms  app     run
  14.3%  1.00 ms  14.3%  1.00 ms  app     mix
   0.0%        0  57.1%  4.00 ms  app     main

Threads
  Share  Running  Runnable  Blocked  TID  Thread
  57.1%  4.00 ms   2.00 ms  10.0 ms  100  app
  28.6%  2.00 ms         0        0  101  Worker
  14.3%  1.00 ms         0        0  200  tool

Processes
  Share  Running  Runnable  Blocked  PID  Command
  85.7%  6.00 ms   2.00 ms  10.0 ms  100  app 'a b'
  14.3%  1.00 ms         0        0  200  tool
)");
}

TEST_F(Commands, AWallReportNamesTheWaits) {
  EXPECT_THAT(output("report", {"--metric", "wall"}),
              AllOf(HasSubstr("63.2%  12.0 ms  63.2%  12.0 ms  blocked: futex  app     nap\n"),
                    HasSubstr("52.6%  10.0 ms  futex\n  10.5%  2.00 ms  runnable\n")));
}

TEST_F(Commands, ReportSortsAndLimits) {
  EXPECT_THAT(output("report", {"--sort", "total", "-n", "2"}), ContainsRegex("work\n[^\n]*main\n  and 2 more"));
}

TEST_F(Commands, TheTreeShowsWhoCallsWhom) {
  EXPECT_THAT(output("report", {"--tree", "--metric", "wall", "--min-percent", "6%"}), testing::EndsWith(R"(
  Total            Self  Function
  84.2%  16.0 ms         main
  63.2%  12.0 ms         ├ nap
  52.6%  10.0 ms  52.6%  │ ├ [blocked: futex]
  10.5%  2.00 ms  10.5%  │ └ [runnable]
  21.1%  4.00 ms  15.8%  └ work
  15.8%  3.00 ms   5.3%  run
  10.5%  2.00 ms  10.5%  └ work (2 deep)
)"));
}

TEST_F(Commands, ADeepTreeStaysNarrow) {
  AppMaker maker;
  std::vector<uint64_t> stack(60'000);
  for (size_t i = 0; i < stack.size(); ++i) stack[i] = 0x1010 + i % 2;
  maker.run(1, stack);
  for (stack.resize(30); stack.size() > 1; stack.pop_back()) {
    stack.back() = 0x1020;
    maker.run(1, stack);
  }
  write_file(path, maker.finish(1));
  const std::string tree = output("report", {"--tree"});
  EXPECT_THAT(tree.substr(0, 10'000), ContainsRegex("\n[^\n]*  \\+20 \u251c app\\+0x11\n"));
  EXPECT_LT(tree.size(), 100 * 60'000U);
}

TEST_F(Commands, CallersShowsBothDirections) {
  EXPECT_THAT(output("report", {"--callers", "work"}), testing::EndsWith(R"(
work in app
  Total 6.00 ms (85.7%), self 5.00 ms (71.4%)

  Share    Total  Module  Called by
  66.7%  4.00 ms  app     main
  33.3%  2.00 ms  app     work
  33.3%  2.00 ms  app     run

  Share    Total  Module  Calls
  33.3%  2.00 ms  app     work
  16.7%  1.00 ms  app     mix
)"));
}

TEST_F(Commands, LinesAnnotatesTheSource) {
  EXPECT_THAT(output("report", {"--lines", "work"}),
              AllOf(HasSubstr("--source-dir"), HasSubstr("71.4%  71.4%    20\n")));

  std::string source;
  for (int line = 1; line <= 23; ++line) source += "\tline " + std::to_string(line) + "\r\n";
  std::filesystem::create_directory(folder / "moved");
  write_file(folder / "moved/app.c", source);
  EXPECT_THAT(output("report", {"--lines", "work", "--source-dir", folder / "moved"}), testing::EndsWith(R"(moved/app.c
   Self  Total  Line
                  17      line 17
                  18      line 18
                  19      line 19
  71.4%  71.4%    20      line 20
         14.3%    21      line 21
         28.6%    22      line 22
                  23      line 23
)"));
}

TEST_F(Commands, ReportAsJson) {
  const Json report(
      output("report", {"--json", "--tree", "--callers", "mix", "--lines", "mix", "--threads", "app, tool"}));
  EXPECT_EQ(report.string("/metric"), "cpu");
  EXPECT_EQ(report.number("/total"), 5e6);
  EXPECT_EQ(report.string("/functions/0/name"), "work");
  EXPECT_EQ(report.string("/functions/0/module"), "app");
  EXPECT_EQ(report.number("/functions/0/self"), 3e6);
  EXPECT_EQ(report.number("/functions/0/total"), 4e6);
  EXPECT_EQ(report.size("/threads"), 2U);
  EXPECT_EQ(report.number("/threads/0/runnable_ns"), 2e6);
  EXPECT_EQ(report.number("/threads/0/blocked_ns"), 10e6);
  EXPECT_EQ(report.number("/processes/1/pid"), 200);
  EXPECT_EQ(report.string("/waits/0/name"), "futex");
  EXPECT_EQ(report.number("/tree/2/depth"), 2);
  EXPECT_EQ(report.string("/calls/0/callers/0/name"), "work");
  EXPECT_EQ(report.number("/source/0/lines/0/line"), 30);
}

TEST_F(Commands, ExportTakesTheSameFilters) {
  EXPECT_EQ(output("export", {"--format", "folded", "--from", "1ms", "--to", "17 ms", "--focus", "work", "--ignore",
                              "mix", "--threads", "app", "--threads", "worker", "--metric", "samples"}),
            "app;main;work 2\nWorker;run;work;work 1\n");
}

TEST_F(Commands, InfoCountsWhatWasLostAndSpent) {
  AppMaker maker(format::Mode::kCpu);
  maker.run(1, {0x1010});
  maker.add_sample({.thread = 1, .time = kStart, .duration_ns = 3 * kMs, .end = format::StackEnd::kUnreadable},
                   {0x1010});
  maker.add(format::Health{kStart + 1, format::Source::kCpuTimer, 1, 2, 3, 4000, 5000, 6000});
  maker.add(format::Notice{kStart, "A notice."});
  write_file(path, maker.finish(5));

  const Json info = info_of(path);
  const std::map<std::string, double> numbers = {{"/rate_asked_hz", 1000},
                                                 {"/rate_reached_hz", 500},
                                                 {"/duration_ns", 5e6},
                                                 {"/samples", 2},
                                                 {"/cpu_ns", 4e6},
                                                 {"/processes", 1},
                                                 {"/threads", 1},
                                                 {"/stacks/whole", 1},
                                                 {"/stacks/cut_reasons/unreadable", 1},
                                                 {"/dropped/buffer_full", 1},
                                                 {"/dropped/backed_off", 2},
                                                 {"/dropped/busy", 3},
                                                 {"/cost/handler_ns", 4000},
                                                 {"/cost/helper_cpu_ns", 5000},
                                                 {"/cost/startup_ns", 6000},
                                                 {"/file/names_bytes", 0}};
  for (const auto& [key, value] : numbers) EXPECT_EQ(info.number(key), value) << key;
  EXPECT_EQ(info.string("/source"), "cputimer");
  EXPECT_EQ(info.string("/mode"), "cpu");
  EXPECT_EQ(info.string("/modules_without_symbols/0/path"), "/bin/app");
  EXPECT_EQ(info.string("/notices/0"), "A notice.");
  EXPECT_TRUE(info.boolean("/file/finished"));
  EXPECT_THAT(output("info"),
              AllOf(HasSubstr("1,000 Hz asked, 500 Hz reached"), HasSubstr("1 because the buffer was full"),
                    HasSubstr("1 cut at memory that could not be read"), HasSubstr("A notice."),
                    HasSubstr("/bin/app (not found; build id 6170702773206964)")));
  EXPECT_THAT(
      strobo("report", {"--metric", "wall"}).err,
      AllOf(HasSubstr("--mode cpu"), HasSubstr("50.0% of the stacks are cut"), HasSubstr("4 samples were dropped"),
            HasSubstr("A notice."), HasSubstr("No symbols for app (not found)")));
}

TEST_F(Commands, ARateThatWasNotReachedIsSaidInOneLine) {
  for (const uint64_t weight : {kMs, 4 * kMs}) {
    AppMaker maker(format::Mode::kWall, format::Source::kCpuTimer);
    for (int i = 0; i < 20; ++i) maker.add_sample({.thread = 1, .time = kStart, .duration_ns = weight}, {0x1010});
    write_file(path, maker.finish(80));
    EXPECT_EQ(strobo("export", {"--format", "html"}).err,
              weight == kMs ? ""
                            : "strobo: The rate reached was 250 Hz, not the 1,000 Hz asked: the cputimer source fires "
                              "only at the kernel's tick (see strobo doctor).\n");
  }
}

TEST_F(Commands, ACutOrDamagedFileGivesWhatItHasAndSaysSo) {
  AppMaker maker;
  maker.run(1, {0x1010});
  const size_t first_block = maker.end_block();
  maker.run(2, {0x1020});
  std::string file = maker.finish(2);

  write_file(path, file.substr(0, file.size() - 1));
  Outcome outcome = strobo("export", {"--format", "folded"});
  EXPECT_EQ(outcome.out, "app;app+0x10 1000\n");
  EXPECT_THAT(outcome.err, HasSubstr("cut short"));
  EXPECT_TRUE(info_of(path).boolean("/file/cut"));

  file[first_block + 30] ^= 1;
  write_file(path, file);
  outcome = strobo("export", {"--format", "folded"});
  EXPECT_EQ(outcome.out, "app;app+0x10 1000\n");
  EXPECT_THAT(outcome.err, HasSubstr("damaged: 1 block had to be skipped"));
  EXPECT_EQ(info_of(path).number("/file/damaged_blocks"), 1);
}

TEST_F(Commands, NamesStayTextInEveryOutput) {
  const std::string name = "\x1b]0;x\a\"\\\n\u009b\xff";
  write_file(path, demo_recording(name, name, name));
  for (const std::vector<std::string>& options :
       std::vector<std::vector<std::string>>{{}, {"--tree"}, {"--callers", "work"}, {"--lines", "]0;x"}, {"--json"}}) {
    const std::string text = output("report", options);
    EXPECT_THAT(text,
                AllOf(HasSubstr("]0;x"), Not(HasSubstr("\x1b")), Not(HasSubstr("\u009b")), Not(HasSubstr("\xff"))));
  }
  EXPECT_THAT(strobo("report", {"--threads", "none"}).err, AllOf(HasSubstr("]0;x"), Not(HasSubstr("\x1b"))));
  EXPECT_EQ(report_of(path).string("/threads/1/name"), "\x1b]0;x\a\"\\\n\u009b\\xff");
}

TEST_F(Commands, BadInputGetsItsCause) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases = {
      {{"report", folder / "absent"}, "absent: No such file"},
      {{"info", folder.path()}, "Is a directory"},
      {{"symbolize", strobo_path()}, "not a Strobo recording"},
      {{"report", "/dev/zero"}, "not a Strobo recording"},
      {{"report", path, "--from", "2"}, "--from: the duration '2' needs a unit"},
      {{"report", path, "--metric", "heap"}, "--metric: 'heap' is not one of cpu, wall, samples"},
      {{"report", path, "--callers", "absent"}, "no function's name contains 'absent'"},
      {{"report", path, "--lines", "nap"}, "'nap' has no time under this metric"},
      {{"export", path}, "--format is required"},
      {{"export", path, "--format", "folded", "-o", path}, "the recording itself"},
      {{"export", path, "--format", "folded", "-o", folder / "absent/out"}, "cannot write"},
      {{"export", path, "--format", "folded", "-o", "/dev/full"}, "No space left"},
      {{"symbolize", path, "--symbol-dir", path}, "not a folder"},
      {{"repot"}, "'repot' is not a command"}};
  for (const auto& [arguments, cause] : cases) {
    const Outcome outcome = run_strobo(arguments);
    EXPECT_THAT(outcome.status, testing::AnyOf(1, 2)) << outcome;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
    EXPECT_EQ(outcome.out, "");
  }
  EXPECT_EQ(read_file(path), demo_recording(folder / "app.c"));
}

TEST_F(Commands, AFailedExportKeepsTheEarlierOne) {
  write_file(folder / "out", "earlier");
  EXPECT_EQ(strobo("export", {"--format", "folded", "-o", folder / "out", "--focus", "absent"}).status, 1);
  EXPECT_EQ(read_file(folder / "out"), "earlier");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 2);
}

TEST_F(Commands, AnUnfinishedExportIsPrivateAndGoesWithCtrlC) {
  namespace fs = std::filesystem;
  fs::remove(path);
  Command command = strobo_command({"export", "/dev/stdin", "--format", "folded", "-o", folder / "out"});
  command.keep_input_open = true;
  Process process(command);
  ASSERT_TRUE(wait_until([&] { return !fs::is_empty(folder.path()); }));
  EXPECT_EQ(fs::directory_iterator(folder.path())->status().permissions(),
            fs::perms::owner_read | fs::perms::owner_write);
  process.signal(SIGINT);
  EXPECT_EQ(process.wait().signal, SIGINT);
  EXPECT_TRUE(fs::is_empty(folder.path()));
}

TEST_F(Commands, ARecordingCanComeThroughAPipe) {
  Command command = strobo_command({"info", "/dev/stdin", "--json"});
  command.input = read_file(path);
  EXPECT_EQ(Json(run(command).out).number("/samples"), 7);
}

}  // namespace
}  // namespace strobo::test
