// The commands, on what `strobo record` makes of a real program.
#include <gmock/gmock.h>

#include <filesystem>
#include <map>
#include <sstream>

#include "profile/recording.h"
#include "profile/text.h"
#include "support/files.h"
#include "support/strobo.h"
#include "symbols/elf_file.h"

namespace strobo::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

class RealRecording : public testing::Test {
 protected:
  void SetUp() override { fs::copy_file(SPINNER, program); }

  Outcome record() const {
    Outcome outcome = run_strobo({"record", "-o", path, "--", program});
    EXPECT_EQ(outcome.status, 0) << outcome;
    return outcome;
  }

  void strip() const { ASSERT_EQ(run({.argv = {"strip", program}}).status, 0); }
  std::string hottest() const { return report_of(path).string("/functions/0/name"); }

  TempDir folder;
  std::string program = folder / "sp\u00efnner";
  std::string path = folder / "a b.strobo";
};

TEST_F(RealRecording, TheSummaryNamesTheHottestFunctionAndTheNextCommand) {
  const Outcome outcome = record();
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, AllOf(ContainsRegex("Function\n[^\n]*  spinner::mix\n"),
                                 testing::EndsWith("strobo: Next: strobo report '" + path + "'\n")));
}

TEST_F(RealRecording, TheFileStandsAlone) {
  record();
  fs::remove(program);
  EXPECT_EQ(hottest(), "spinner::mix");
  EXPECT_THAT(run_strobo({"report", path, "--lines", "mix"}).out, ContainsRegex("[0-9]% [^\n]*// The hot line"));
}

TEST_F(RealRecording, AFileWithoutNamesIsNamedAsItIsRead) {
  record();
  const std::string named = read_file(path);
  const std::string unnamed = named.substr(0, named.size() - profile::parse_recording(named).file.names_bytes);
  write_file(path, unnamed);
  EXPECT_EQ(hottest(), "spinner::mix");
  EXPECT_EQ(read_file(path), unnamed);
  EXPECT_EQ(run_strobo({"symbolize", path}).status, 0);
  EXPECT_EQ(read_file(path), named);
}

TEST_F(RealRecording, SymbolizeNamesAStrippedProgramFromAnotherMachine) {
  strip();
  EXPECT_THAT(record().err, HasSubstr("No symbols for sp\u00efnner (stripped)"));
  EXPECT_THAT(hottest(), testing::StartsWith("sp\u00efnner+0x"));
  fs::remove(program);
  fs::create_directory(folder / "symbols");
  fs::copy_file(SPINNER, folder / "symbols/another name");

  const Outcome outcome = run_strobo({"symbolize", path, "--symbol-dir", folder / "symbols"});
  EXPECT_THAT(outcome.err, HasSubstr("strobo: Named "));
  fs::remove_all(folder / "symbols");
  EXPECT_EQ(hottest(), "spinner::mix");
}

TEST_F(RealRecording, DebuginfodIsAskedOnlyWhenItsVariableIsSet) {
  strip();
  record();
  const fs::path served =
      folder.path() / "buildid" / profile::to_hex(symbols::read_elf(symbols::MappedFile::open(program))->build_id());
  fs::create_directories(served);
  fs::copy_file(SPINNER, served / "debuginfo");
  Process server({.argv = {"python3", "-u", "-m", "http.server", "--bind", "127.0.0.1", "0"}, .cwd = folder.path()});
  const std::string greeting = server.read_line().value();
  const int port = std::stoi(greeting.substr(greeting.find("port ") + 5));

  Command symbolize = strobo_command({"symbolize", path});
  symbolize.env["DEBUGINFOD_CACHE_PATH"] = folder / "cache";
  symbolize.env["no_proxy"] = "127.0.0.1";
  EXPECT_THAT(run(symbolize).err, HasSubstr("Found no new names"));
  EXPECT_FALSE(fs::exists(folder / "cache"));

  symbolize.env["DEBUGINFOD_URLS"] = "http://127.0.0.1:" + std::to_string(port);
  EXPECT_THAT(run(symbolize).err, HasSubstr("strobo: Named "));
  EXPECT_EQ(hottest(), "spinner::mix");
}

// A recording of spinner.cpp at 200 Hz. Never make it again: it stands for the files that users have kept.
TEST(Compatibility, Version1AlwaysOpens) {
  const std::string fixture = FIXTURES "/version1.strobo";
  const Outcome outcome = run_strobo({"export", fixture, "--format", "folded", "--metric", "wall"});
  EXPECT_EQ(outcome.err,
            "strobo: Left out of the folded export: the times of samples, source lines, every metric but wall time.\n");
  EXPECT_THAT(outcome.out, AllOf(HasSubstr(";main;nanosleep;clock_nanosleep;[blocked: clock_nanosleep] 100096\n"),
                                 HasSubstr("\nsecond;clone3;start_thread;spinner::spin;spinner::mix 192151\n")));
  const Json info = info_of(fixture);
  EXPECT_EQ(info.number("/samples"), 74);
  EXPECT_EQ(info.number("/cpu_ns"), 400'174'284);
  EXPECT_EQ(info.number("/wall_ns"), 504'298'327);
  EXPECT_EQ(info.string("/source"), "perf");
  const Json report(run_strobo({"report", fixture, "--json", "--lines", "mix"}).out);
  EXPECT_EQ(report.number("/source/0/lines/0/line"), 9);
}

using Costs = std::map<std::string, std::pair<double, double>>;  // Self and total, by name.

// Its rows are: flat, flat%, sum%, cum, cum%, name.
Costs costs_by_pprof(const std::string& file, const std::string& metric) {
  const Outcome outcome =
      run({.argv = {"go", "tool", "pprof", "-top", "-nodefraction=0", "-nodecount=0", "-sample_index=" + metric,
                    metric == "samples" ? "-unit=count" : "-unit=ns", file}});
  EXPECT_EQ(outcome.status, 0) << outcome;
  Costs costs;
  std::istringstream rows(outcome.out.substr(outcome.out.find("cum%") + 4));
  for (std::string self, total, name, skipped;
       rows >> self >> skipped >> skipped >> total >> skipped >> std::ws && std::getline(rows, name);) {
    name = name.substr(0, std::min(name.find(" (inline)"), name.find(" (partial-inline)")));
    if (std::stod(total) != 0) costs[name] = {std::stod(self), std::stod(total)};
  }
  return costs;
}

TEST_F(RealRecording, PprofAgreesWithTheReport) {
  record();
  const std::string exported = folder / "out.pb.gz";
  ASSERT_EQ(run_strobo({"export", path, "--format", "pprof", "-o", exported}).status, 0);
  for (const std::string metric : {"cpu", "wall", "samples"}) {
    const Json report(run_strobo({"report", path, "--json", "--metric", metric}).out);
    Costs ours;
    Costs theirs = costs_by_pprof(exported, metric);
    std::vector<std::string> twice;  // pprof makes one function of namesakes in different modules.
    for (size_t i = 0; i < report.size("/functions"); ++i) {
      const std::string at = "/functions/" + std::to_string(i);
      const std::string name = report.string(at + "/name");
      if (!ours.try_emplace(name, report.number(at + "/self"), report.number(at + "/total")).second)
        twice.push_back(name);
    }
    for (const std::string& name : twice) ours[name] = theirs[name];
    EXPECT_GT(ours.at("spinner::mix").first, 0);
    EXPECT_EQ(theirs, ours) << metric;
  }
  EXPECT_THAT(run({.argv = {"go", "tool", "pprof", "-tags", exported}}).out,
              AllOf(HasSubstr("thread_name"), HasSubstr("second")));
}

}  // namespace
}  // namespace strobo::test
