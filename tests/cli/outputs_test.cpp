// The commands that write something from recordings: export, view, diff and merge.
#include <filesystem>
#include <thread>

#include "cli/commands.h"
#include "support/json.h"

namespace strobo::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

class Outputs : public Commands {
 protected:
  std::string file(const std::string& name, const std::string& content) const {
    write_file(folder / name, content);
    return folder / name;
  }

  // One process, recorded for 10 ms from this time on the wall clock.
  static std::string run_at(uint64_t unix_ms, uint32_t pid, uint64_t address) {
    AppMaker maker;
    maker.add(format::Session{.time = kStart, .unix_time = unix_ms * kMs, .interval_ns = kMs});
    maker.add(format::Process{.time = kStart, .pid = pid, .executable = "/bin/app"});
    for (uint64_t ms = 1; ms <= 10; ++ms) maker.run(ms, {address});
    maker.add(format::Marker{.time = kStart + 5 * kMs, .thread = 1, .name = "half"});
    return maker.finish(10);
  }
};

TEST_F(Outputs, TheExtensionChoosesTheFormat) {
  for (const auto& [name, start] : {std::pair("a.HTML", "<!DOCTYPE"),
                                    {"a.svg", "<svg"},
                                    {"a.trace", "*version"},
                                    {"a.trace.json", "{\"traceEvents"},
                                    {"a.cpuprofile", "{\"nodes"},
                                    {"a.firefox.json.gz", "\x1f\x8b"},
                                    {"a.speedscope.json", "{\"$schema"}}) {
    output("export", {"-o", folder / name});
    EXPECT_THAT(read_file(folder / name), StartsWith(start));
  }
  for (const auto& [name, cause] :
       {std::pair("a.json", "several formats are JSON"), {"a.txt", "does not say which format"}}) {
    const Outcome outcome = strobo("export", {"-o", folder / name});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(cause));
    EXPECT_FALSE(std::filesystem::exists(folder / name));
  }
  EXPECT_THAT(strobo("export", {"-f", "svg", "--clock", "wall"}).err, HasSubstr("only for --format art"));
}

TEST_F(Outputs, AnExportSaysOnlyWhatThisRecordingLost) {
  EXPECT_EQ(strobo("export", {"-f", "firefox"}).err, "");
  write_file(path, annotated_recording());
  EXPECT_EQ(strobo("export", {"-f", "firefox"}).err,
            "strobo: Left out of the firefox export: tags, the program's states.\n");
}

TEST_F(Outputs, ThePageHasSourceOnlyFromSourceFilesAndOnlyIfWanted) {
  const std::string lines(60, '\n');
  write_file(folder / "app.c", lines);
  EXPECT_THAT(strobo("export", {"-f", "html"}).err, HasSubstr("lines from 1 source file"));
  EXPECT_EQ(strobo("export", {"-f", "html", "--no-source"}).err, "");
  write_file(path, demo_recording(file("id_rsa", lines)));
  EXPECT_EQ(strobo("export", {"-f", "html"}).err, "");
}

TEST_F(Outputs, ViewHandsThePageToTheBrowser) {
  const auto view = [&](const std::string& browser) {
    return run({.argv = {"env", "-u", "DISPLAY", "-u", "WAYLAND_DISPLAY", "XDG_CACHE_HOME=" + folder / "a $cache",
                         "BROWSER=" + browser, strobo_path(), "view", path}});
  };
  const Outcome opened = view("ln -s %s " + folder / "seen");
  ASSERT_THAT(opened.out, StartsWith(folder / "a $cache/strobo/view-")) << opened;
  while (!std::filesystem::exists(folder / "seen")) std::this_thread::yield();
  EXPECT_THAT(read_file(folder / "seen"), StartsWith("<!DOCTYPE"));
  EXPECT_EQ(std::filesystem::status(folder / "a $cache/strobo").permissions(), std::filesystem::perms::owner_all);

  const Outcome unopened = view("");
  EXPECT_EQ(unopened.out, opened.out);
  EXPECT_THAT(unopened.err, HasSubstr("No browser was opened: there is no display"));
}

TEST_F(Outputs, DiffPrintsWhatChangedAndIsAGate) {
  const std::string before = file("before", "m;a 1000\nm;b 1000\nm;c 1000\n");
  const std::string after = file("after", "m;a 1500\nm;b 1010\nm;c 1000\n");
  const Outcome failed = run_strobo({"diff", before, after, "--fail-above", "5%"});
  EXPECT_EQ(failed.status, 3);
  EXPECT_THAT(failed.out, AllOf(HasSubstr("from 3,000 to 3,510: +17.0%"), HasSubstr("+500  +50.0% \u00b1"),
                                Not(HasSubstr(" b\n"))));
  EXPECT_THAT(failed.err, AllOf(HasSubstr("sampling noise only"), HasSubstr("Failed: count grew by more than 5%")));
  EXPECT_EQ(run_strobo({"diff", before, after, "--fail-above", "25%"}).status, 0);
  EXPECT_EQ(run_strobo({"diff", "--before", after, "--after", before, "--fail-above", "0"}).status, 0);
  EXPECT_THAT(run_strobo({"diff", path, path}).out, HasSubstr("No function changed"));
}

TEST_F(Outputs, DiffRefusesWhatItCannotCompare) {
  const std::string counts = file("counts", "a 1\n");
  for (const auto& [words, cause] : std::vector<std::pair<std::vector<std::string>, std::string>>{
           {{"diff", path, path, path}, "give two files or folders"},
           {{"diff", "--before", path, path, "--after", path}, "given twice"},
           {{"diff", path, counts}, "counts: it has count (count), which cannot be compared with cpu"},
           {{"diff", path, path, "-o", path}, "would destroy"},
           {{"diff", counts, file("bad", "a 1\nb\n")}, "bad: line 2"}}) {
    const Outcome outcome = run_strobo(words);
    EXPECT_THAT(outcome.status, testing::AnyOf(1, 2));
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  }
}

TEST_F(Outputs, MergeKeepsEverythingOfEach) {
  const std::string annotated = file("annotated", annotated_recording());
  const std::string merged = folder / "merged";
  const std::string other = file("other", run_at(5000, 7, 0x1044));
  ASSERT_EQ(run_strobo({"merge", other, annotated, "-o", merged}).status, 0);
  const auto folded = [](const std::string& name) {
    return run_strobo({"export", name, "-f", "folded", "--metric", "wall"}).out;
  };
  std::string rest = folded(merged);
  rest.erase(rest.find(folded(other)), folded(other).size());
  EXPECT_EQ(rest, folded(annotated));
  const auto frames = [](const std::string& name) {
    const std::string text = run_strobo({"report", name, "--frames"}).out;
    return text.substr(text.find("\n\n"));
  };
  EXPECT_EQ(frames(merged), frames(annotated));
}

TEST_F(Outputs, MergeAlignsByTheWallClockAndClosesGaps) {
  const std::string first = file("first", run_at(1000, 1, 0x1010));
  const std::string two = folder / "two";
  ASSERT_EQ(run_strobo({"merge", file("beside", run_at(1004, 2, 0x1020)), first, "-o", two}).status, 0);
  ASSERT_EQ(run_strobo({"merge", two, file("earlier", run_at(1, 3, 0x1030)), "-o", path}).status, 0);
  const Json report(output("report", {"--json", "--markers"}));
  for (const auto& [index, ms] : {std::pair("0", 5), {"1", 15}, {"2", 19}}) {
    EXPECT_EQ(report.number(std::string("/markers/") + index + "/time_ns"), ms * kMs);
  }
  EXPECT_EQ(output("export", {"-f", "folded", "--from", "20ms"}), "app;app+0x20 4000\n");
  EXPECT_THAT(run_strobo({"merge", path, first, "-o", two}).err, HasSubstr("would count twice"));
  EXPECT_THAT(run_strobo({"merge", path, two, "-o", two}).err, HasSubstr("would destroy"));
}

}  // namespace
}  // namespace strobo::test
