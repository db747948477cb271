// `strobo record` as a user runs it.
#include <gtest/gtest.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <set>

#include "support/files.h"
#include "support/strobo.h"

namespace strobo::test {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

// Each of the subject's works takes 100 ms of CPU time.
constexpr uint64_t kMostOfAWorkUs = 70'000;

testing::AssertionResult says(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos ? testing::AssertionSuccess()
                                              : testing::AssertionFailure() << "no '" << part << "' in:\n"
                                                                            << text;
}

Command under(Words launcher, Command command) {
  command.argv.insert(command.argv.begin(), launcher.begin(), launcher.end());
  return command;
}

Command with_open_input(Command command) {
  command.keep_input_open = true;
  return command;
}

class Record : public testing::Test {
 protected:
  Command record(const Words& options, const Words& program) const {
    Command command = strobo_command({"record"});
    for (const Words& part : {options, {"--"}, program})
      command.argv.insert(command.argv.end(), part.begin(), part.end());
    command.cwd = folder.path();
    return command;
  }

  uint64_t cpu_in(const std::string& function) const { return weight_under(folded_stacks(file), function); }

  // While the recording is being written.
  bool wait_for_samples(const std::string& function) const {
    return wait_until(
        [&] { return static_cast<bool>(says(run_strobo({"export", file, "--format", "folded"}).out, function)); });
  }

  std::set<std::string> files() const {
    std::set<std::string> names;
    for (const auto& entry : fs::directory_iterator(folder.path())) names.insert(entry.path().filename());
    return names;
  }

  void expect_refusal(const Command& command, int status, const std::string& cause) const {
    write_file(file, "earlier");
    const std::set<std::string> before = files();
    const Outcome outcome = run(command);
    EXPECT_EQ(outcome.status, status) << outcome;
    EXPECT_TRUE(says(outcome.err, cause));
    EXPECT_EQ(outcome.out, "");
    EXPECT_EQ(read_file(file), "earlier");
    EXPECT_EQ(files(), before);
  }

  TempDir folder;
  std::string file = folder / "profile.strobo";
};

TEST_F(Record, InputOutputAndStatusPassThrough) {
  Command command = record({}, {"sh", "-c", "cat; echo own >&2; exit 7"});
  command.input = "text\n";
  const Outcome outcome = run(command);
  EXPECT_EQ(outcome.status, 7);
  EXPECT_EQ(outcome.out, "text\n");
  EXPECT_TRUE(outcome.err.starts_with("own\nstrobo: ")) << outcome;
}

TEST_F(Record, TheCommandGetsNoDescriptorAndKeepsClosedOnesClosed) {
  const Words list{"sh", "-c", "ls /proc/$$/fd >&2"};
  const Words launcher{"sh", "-c", "exec \"$@\" <&- >&- 7</dev/null", "sh"};
  const std::string plain = run(under(launcher, {.argv = list})).err;
  EXPECT_TRUE(run(under(launcher, record({}, list))).err.starts_with(plain + "strobo: "));
}

TEST_F(Record, AReaderSeesTheCommandCloseItsOutput) {
  Process process(with_open_input(record({}, {"sh", "-c", "echo last; exec >&-; read line"})));
  EXPECT_EQ(process.read_line(), "last");
  EXPECT_EQ(process.read_line(), std::nullopt);
  EXPECT_TRUE(process.running());
}

TEST_F(Record, TheSummaryNamesTheHottestFunctionAndTheNextCommand) {
  const Outcome outcome = run(record({}, {SUBJECT, "first"}));
  EXPECT_TRUE(says(outcome.err, "churn"));
  EXPECT_TRUE(says(outcome.err, "strobo report profile.strobo"));
  EXPECT_EQ(files(), std::set<std::string>{"profile.strobo"});
  EXPECT_EQ(fs::status(file).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(Record, EachSignalReachesTheCommandOnce) {
  Process process(record({}, {SUBJECT, "signals"}));
  ASSERT_EQ(process.read_line(), "ready");
  process.signal(SIGUSR1);
  ASSERT_EQ(process.read_line(), "USR1");
  process.signal_group(SIGRTMIN);
  ASSERT_EQ(process.read_line(), "RTMIN");
  process.signal(SIGRTMIN + 1);
  EXPECT_EQ(process.wait().out, "ready\nUSR1\nRTMIN\n");
}

TEST_F(Record, StopsWithTheCommandAndWakesItAgain) {
  Process process(record({}, {"sh", "-c", "kill -TSTP $$; echo woken"}));
  ASSERT_TRUE(wait_until(
      [&] { return read_file("/proc/" + std::to_string(process.pid()) + "/stat").find(") T") != std::string::npos; }));
  process.signal(SIGCONT);
  EXPECT_EQ(process.wait().out, "woken\n");
}

TEST_F(Record, CtrlCLeavesAWholeRecording) {
  Process process(with_open_input(record({}, {SUBJECT, "first", "busy"})));
  ASSERT_EQ(process.read_line(), "working");
  process.signal_group(SIGINT);
  EXPECT_EQ(process.wait().signal, SIGINT);
  EXPECT_TRUE(info_of(file).boolean("/file/finished"));
  EXPECT_GT(cpu_in("first_work"), kMostOfAWorkUs);
}

TEST_F(Record, TheSamplesJustBeforeADeathAreKept) {
  for (const auto& [step, signal] : {std::pair("kill", SIGKILL), {"segv", SIGSEGV}, {"abort", SIGABRT}}) {
    EXPECT_EQ(run(record({}, {SUBJECT, "last", step})).signal, signal);
    EXPECT_GT(cpu_in("last_work"), kMostOfAWorkUs) << step;
  }
}

TEST_F(Record, WhenTheRecorderIsKilledTheProgramRunsOnAndTheFileCanBeNamed) {
  Process process(with_open_input(record({}, {SUBJECT, "pid", "busy", "thread", "exec", SUBJECT, "done"})));
  const fs::path threads = "/proc/" + process.read_line().value() + "/task";
  ASSERT_TRUE(wait_for_samples("wander"));
  process.signal(SIGKILL);
  EXPECT_TRUE(wait_until([&] { return std::distance(fs::directory_iterator(threads), {}) == 1; }));
  EXPECT_EQ(process.wait().signal, SIGKILL);
  EXPECT_EQ(process.read_line(), "working");
  EXPECT_EQ(process.read_line(), "done");
  EXPECT_EQ(process.read_error_line(), std::nullopt);
  EXPECT_FALSE(info_of(file).boolean("/file/finished"));
  EXPECT_EQ(run_strobo({"symbolize", file}).status, 0);
  EXPECT_GT(info_of(file).number("/file/names_bytes"), 0);
  EXPECT_GT(cpu_in("wander"), 0);
  EXPECT_EQ(files(), std::set<std::string>{"profile.strobo"});
}

TEST_F(Record, AFileThatCannotGrowStopsTheRecordingAndNotTheProgram) {
  const Words small_files{"sh", "-c", "ulimit -f 128; exec \"$@\"", "sh"};
  Process process(with_open_input(under(small_files, record({}, {SUBJECT, "busy", "done"}))));
  EXPECT_TRUE(says(process.read_error_line().value(), "recording stopped: cannot write profile.strobo"));
  const Outcome outcome = process.wait();
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.out, "working\ndone\n");
  EXPECT_GT(cpu_in("wander"), 0);
}

TEST_F(Record, AFullDeviceStopsTheRecordingAndNotTheProgram) {
  const Outcome outcome = run(record({"-o", "/dev/full"}, {SUBJECT, "first", "done"}));
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.out, "done\n");
  EXPECT_TRUE(says(outcome.err, "No space left on device"));
}

TEST_F(Record, ARingKeepsTheLatestSamplesWithTheirNames) {
  constexpr uint64_t kRing = 256 << 10;
  Process process(with_open_input(record({"--ring", "256KB", "--rate", "10kHz"}, {SUBJECT, "first", "busy", "last"})));
  ASSERT_TRUE(wait_for_samples("wander"));
  ASSERT_TRUE(wait_until([&] { return cpu_in("first_work") == 0; }));
  EXPECT_EQ(process.wait().status, 0);
  EXPECT_LE(fs::file_size(file) - info_of(file).number("/file/names_bytes"), kRing);
  EXPECT_GT(cpu_in("last_work"), kMostOfAWorkUs);
  EXPECT_EQ(folded_stacks(file).front().thread, "record_subject");
  EXPECT_EQ(files(), std::set<std::string>{"profile.strobo"});
}

TEST_F(Record, AfterItsDurationTheRecordingIsSavedAndTheCommandRunsOn) {
  Process process(with_open_input(record({"--duration", "2 s"}, {SUBJECT, "busy", "last", "done"})));
  while (!says(process.read_error_line().value(), "strobo report")) {
  }
  EXPECT_TRUE(process.running());
  EXPECT_EQ(process.wait().out, "working\ndone\n");
  EXPECT_GT(cpu_in("wander"), 0);
  EXPECT_EQ(cpu_in("last_work"), 0);
}

TEST_F(Record, FollowsThreadsForkAndExecIntoOneFile) {
  ASSERT_EQ(run(record({"--wait", "all"}, {SUBJECT, "first", "leave", "thread", "exec", SUBJECT, "last"})).status, 0);
  for (const char* function : {"first_work", "thread_work", "last_work"}) EXPECT_GT(cpu_in(function), kMostOfAWorkUs);
}

TEST_F(Record, DoesNotWaitForADaemonThatIsIdle) {
  Process process(with_open_input(record({}, {SUBJECT, "leave", "signals"})));
  EXPECT_EQ(process.read_line(), "ready");
  EXPECT_EQ(process.wait().status, 0);
}

TEST_F(Record, ThreadsAreChosenByTheNameThatTheyTakeLater) {
  ASSERT_EQ(run(record({"--threads", "nothing, WORKER"}, {SUBJECT, "first", "thread"})).status, 0);
  EXPECT_EQ(cpu_in("first_work"), 0);
  EXPECT_GT(cpu_in("thread_work"), 0);
  EXPECT_TRUE(says(run(record({"--threads", "nothing"}, {"true"})).err, "no thread matched --threads nothing"));
}

TEST_F(Record, WallModeNamesTheCallInWhichAThreadWaitsAndCpuModeLeavesItOut) {
  ASSERT_EQ(run(record({}, {SUBJECT, "nap"})).status, 0);
  EXPECT_GT(weight_under(folded_stacks(file, "wall"), "take_nap"), 250'000);
  EXPECT_TRUE(says(report_of(file).text(), "clock_nanosleep"));
  ASSERT_EQ(run(record({"--mode", "cpu"}, {SUBJECT, "nap"})).status, 0);
  EXPECT_EQ(report_of(file).number("/threads/0/blocked_ns"), 0);
}

TEST_F(Record, EachSourceGivesTheSameTime) {
  for (const std::string source : {"perf", "cputimer", "thread"}) {
    const Outcome outcome = run(record({"--source", source}, {SUBJECT, "first"}));
    if (says(outcome.err, "cannot use --source perf")) GTEST_SKIP() << outcome;
    EXPECT_EQ(info_of(file).string("/source"), source);
    EXPECT_NEAR(cpu_in("first_work"), 100'000, 30'000) << source;
  }
}

TEST_F(Record, WherePerfIsForbiddenItFallsBackAndSaysWhy) {
  for (const std::string sandbox : {"refuse-perf", "punish-perf"}) {
    const Words launcher{SUBJECT, sandbox, "exec"};
    EXPECT_TRUE(says(run(under(launcher, record({}, {SUBJECT, "first"}))).err, "seccomp"));
    EXPECT_EQ(info_of(file).string("/source"), "cputimer");
    EXPECT_GT(cpu_in("first_work"), kMostOfAWorkUs);
    EXPECT_TRUE(says(run(under(launcher, strobo_command({"doctor"}))).out, "--cap-add PERFMON"));
    expect_refusal(under(launcher, record({"--source", "perf"}, {SUBJECT, "done"})), 1, "seccomp");
  }
}

TEST_F(Record, StandsAsideForASandboxThatWouldKillTheProgram) {
  const Outcome outcome =
      run(record({}, {SUBJECT, "first", "punish-perf", "thread", "leave", "exec", SUBJECT, "done"}));
  EXPECT_EQ(outcome.status, 0);
  EXPECT_TRUE(says(outcome.err, "seccomp sandbox"));
  EXPECT_GT(cpu_in("first_work"), kMostOfAWorkUs);
  EXPECT_EQ(run(record({}, {SUBJECT, "punish-perf", "exec", SUBJECT, "thread", "done"})).out, "done\n");
  EXPECT_EQ(run(record({}, {SUBJECT, "refuse-perf", "exec", SUBJECT, "last"})).status, 0);
  EXPECT_GT(cpu_in("last_work"), kMostOfAWorkUs);
}

TEST_F(Record, ACommandThatCannotBeProfiledIsRefusedWithTheCause) {
  expect_refusal(record({}, {"no-such-command"}), 127, "cannot find the command 'no-such-command'");
  expect_refusal(record({}, {"/"}), 126, "not an executable file");
  expect_refusal(record({}, {STATIC_SUBJECT}), 126, "statically linked");
  expect_refusal(record({}, {}), 1, "no command");
}

TEST_F(Record, ASetuidCommandIsRefused) {
  const std::string copy = folder / "setuid";
  fs::copy(SUBJECT, copy);
  if (geteuid() != 0 || chown(copy.c_str(), 65534, 65534) != 0) GTEST_SKIP() << "only root can give a file away";
  ASSERT_EQ(chmod(copy.c_str(), 04755), 0);
  expect_refusal(record({}, {copy, "done"}), 126, "setuid");
}

TEST_F(Record, AChildThatCannotBeProfiledRunsAndIsNamed) {
  const Outcome outcome = run(record({}, {SUBJECT, "exec", STATIC_SUBJECT}));
  EXPECT_EQ(outcome.status, 3);
  EXPECT_TRUE(says(outcome.err, STATIC_SUBJECT " was not profiled: it is statically linked"));
}

TEST_F(Record, BadOptionsAreRefusedBeforeTheCommandStarts) {
  const Words program{SUBJECT, "done"};
  expect_refusal(record({"-o", "missing/out"}, program), 1, "cannot write missing/out: No such file");
  expect_refusal(record({"-o", "."}, program), 1, "Is a directory");
  expect_refusal(record({"--interval", "5"}, program), 2, "--interval");
  expect_refusal(record({"--rate", "10", "--interval", "1ms"}, program), 2, "excludes");
  expect_refusal(record({"--ring", "10"}, program), 2, "from 64KB to 1GB");
  expect_refusal(record({"--mode", "fast"}, program), 2, "wall");
}

TEST_F(Record, ARateOutOfReachIsSaidInOneLine) {
  EXPECT_TRUE(says(run(record({"--interval", "10µs"}, {"true"})).err, "recording at 10 kHz"));
  EXPECT_TRUE(says(run(record({"--source", "cputimer", "--rate", "10000"}, {SUBJECT, "first", "last"})).err, " Hz"));
}

TEST_F(Record, AFailedRunKeepsTheEarlierRecordingAndAGoodOneReplacesIt) {
  write_file(file, "earlier");
  EXPECT_TRUE(says(run(record({}, {"false"})).err, "kept as profile.strobo.old"));
  EXPECT_TRUE(says(run(record({}, {"false"})).err, "kept as profile.strobo.old2"));
  EXPECT_EQ(run(record({}, {"true"})).status, 0);
  EXPECT_EQ(read_file(file + ".old"), "earlier");
  EXPECT_EQ(files(), (std::set<std::string>{"profile.strobo", "profile.strobo.old", "profile.strobo.old2"}));
}

TEST_F(Record, ASecondRecorderIsRefusedTheSameFile) {
  Process first(with_open_input(record({}, {SUBJECT, "busy"})));
  ASSERT_TRUE(wait_for_samples("wander"));
  EXPECT_TRUE(says(run(record({}, {"true"})).err, "another `strobo record` is writing"));
}

TEST_F(Record, TheRecordingAndItsNamesSurviveTheCommandCleaningUp) {
  fs::copy(SUBJECT, folder / "copy");
  Process process(with_open_input(record({}, {"./copy", "first", "busy"})));
  ASSERT_TRUE(wait_for_samples("wander"));
  fs::remove(file);
  fs::remove(folder / "copy");
  EXPECT_EQ(process.wait().status, 0);
  EXPECT_GT(cpu_in("first_work"), kMostOfAWorkUs);
}

TEST_F(Record, WorksFromAFolderWithSpacesAndAccents) {
  const fs::path home = folder / "my tools: é$LIB";
  fs::create_directories(home / "bin");
  fs::create_directories(home / "lib/strobo");
  fs::copy(strobo_path(), home / "bin");
  fs::copy(agent_path(), home / "lib/strobo");
  fs::copy(SUBJECT, home / "süb ject");
  file = home / "résumé 1.strobo";
  Command command = record({"-o", file}, {"env", "-i", home / "süb ject", "first"});
  command.argv[0] = home / "bin/strobo";
  EXPECT_EQ(run(command).status, 0);
  EXPECT_GT(cpu_in("first_work"), kMostOfAWorkUs);
}

TEST_F(Record, OneRecorderRunsInsideAnother) {
  Command command = record({}, record({"-o", "inner"}, {SUBJECT, "first"}).argv);
  command.env["ASAN_OPTIONS"] = "detect_leaks=0";
  EXPECT_EQ(run(command).status, 0);
  EXPECT_GT(weight_under(folded_stacks(folder / "inner"), "first_work"), kMostOfAWorkUs);
  EXPECT_EQ(cpu_in("first_work"), 0);
}

TEST_F(Record, ATerminalShowsAStatusLineThatGoesAway) {
  const std::string session = folder / "tmux";
  const auto tmux = [&](const Words& words) {
    return run(under({"tmux", "-f", "/dev/null", "-S", session}, {.argv = words})).out;
  };
  const auto screen = [&] { return tmux({"capture-pane", "-p"}); };
  const Command command = record({"-o", file}, {"sh", "-c", "seq 100; read line"});
  tmux(under({"new-session", "-d", "-x", "100", "-y", "30", "sh", "-c", "\"$@\"; echo over; read line", "sh"}, command)
           .argv);
  EXPECT_TRUE(wait_until([&] { return static_cast<bool>(says(screen(), "99\n100\n\nstrobo: recording")); }))
      << screen();
  tmux({"send-keys", "Enter"});
  EXPECT_TRUE(wait_until([&] { return static_cast<bool>(says(screen(), "over")); }));
  EXPECT_FALSE(says(screen(), "strobo: recording"));
  EXPECT_TRUE(says(screen(), "99\n100\n"));
  tmux({"kill-server"});
}

}  // namespace
}  // namespace strobo::test
