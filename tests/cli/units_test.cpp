#include "cli/units.h"

#include <gmock/gmock.h>
#include <pty.h>
#include <unistd.h>

#include <cstdlib>

#include "cli/progress.h"
#include "cli/table.h"
#include "cli/text.h"
#include "support/files.h"
#include "support/process.h"
#include "support/wait.h"

namespace strobo::cli {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Units, DurationsAreReadAsPeopleTypeThem) {
  for (const char* text :
       {"100us", "100\u00b5s", "100 \u03bcs", "0.1ms", ".1 MS", "1e5ns", " 100\u00a0us\r\n", "+100us"}) {
    EXPECT_EQ(parse_duration_ns(text), 100'000U) << text;
  }
  for (const char* text : {"120 s", "2min", "2 minutes", "\ufeff2m", "1m60s", "1 min 60 s"}) {
    EXPECT_EQ(parse_duration_ns(text), 120'000'000'000U) << text;
  }
  EXPECT_EQ(parse_duration_ns("0"), 0U);
}

TEST(Units, ADoubtfulDurationIsRefusedWithTheFix) {
  EXPECT_THAT([] { parse_duration_ns("10"); }, ThrowsMessage<std::runtime_error>(HasSubstr("write 10s or 10ms")));
  for (const char* text : {"", "ms", "-1s", "0,5ms", "1,000ms", "nan s", "inf s", "1e30h", "0.1ns", "2 days", "1m30"}) {
    EXPECT_THROW(parse_duration_ns(text), std::runtime_error) << text;
  }
}

TEST(Units, SizesRatesAndCounts) {
  for (const char* text : {"32MB", "32 MiB", "32m", "32768k", "33554432"})
    EXPECT_EQ(parse_size(text), 32U << 20) << text;
  for (const char* text : {"10000", "10kHz", "10 k", "1e4 Hz"}) EXPECT_EQ(parse_rate_hz(text), 10'000) << text;
  for (const char* text : {"0", "10,000", "fast", "1ms"}) EXPECT_THROW(parse_rate_hz(text), std::runtime_error) << text;
  EXPECT_EQ(parse_count(" 20"), 20U);
  EXPECT_THROW(parse_count("2.5"), std::runtime_error);
  EXPECT_EQ(parse_percent("2.5 %"), 2.5);
  EXPECT_THROW(parse_percent("101"), std::runtime_error);
}

TEST(Units, ListsAndChoices) {
  EXPECT_THAT(parse_list(" render,\u00a0io pool ,,\r\n"), ElementsAre("render", "io pool"));
  EXPECT_THROW(parse_list(" , "), std::runtime_error);
  EXPECT_EQ(parse_choice("WALL ", {"cpu", "wall"}), 1U);
  EXPECT_THAT([] { parse_choice("heap", {"cpu", "wall"}); },
              ThrowsMessage<std::runtime_error>(HasSubstr("not one of cpu, wall")));
}

TEST(Units, NumbersAreShownWithThreeDigits) {
  EXPECT_EQ(format_duration(999'499), "999 us");
  EXPECT_EQ(format_duration(999'500), "1.00 ms");
  EXPECT_EQ(format_duration(12'340'000'000), "12.3 s");
  EXPECT_EQ(format_size(1536), "1.50 KiB");
  EXPECT_EQ(format_rate(9999.6), "10,000 Hz");
}

TEST(Text, AShellReadsBackAQuotedWord) {
  for (const std::string word : {"plain", "a b", "it's $HOME", "\u00e9\\", "\x1b[0m'\\\n", "\xff"}) {
    EXPECT_EQ(test::run({.argv = {"bash", "-c", "printf %s " + shell_quoted(word)}}).out, word);
  }
  EXPECT_EQ(path_argument("-o"), "./-o");
}

TEST(Text, ALongFunctionLosesItsLeastTellingPartsFirst) {
  const std::string name = "app::(anonymous namespace)::Pool<std::pair<int, int>>::operator<<";
  EXPECT_EQ(shortened_function(name, 80), name);
  EXPECT_EQ(shortened_function(name, 50), "app::Pool<std::pair<int, int>>::operator<<");
  EXPECT_EQ(shortened_function(name, 30), "app::Pool<...>::operator<<");
  EXPECT_EQ(shortened_function("<Vec<some::long::Type> as Drop>::drop", 30), "<Vec<...> as Drop>::drop");
}

TEST(Table, FitsATerminalByShorteningItsLastColumn) {
  Table table({{"N"}, {"Name"}});
  table.add_row({"100", std::string(30, 'a') + "\u00e9" + std::string(30, 'z')}, "> ");
  EXPECT_EQ(table.render({.width = 42}), "    N  Name\n  100  > aaaaaaaaaaaaaaaaaaaa...zzzzzzzzzz\n");
}

TEST(Progress, OnlySlowWorkShows) {
  const test::TempDir folder;
  std::FILE* log = std::fopen((folder / "log").c_str(), "w");
  Progress(log, std::chrono::hours(1)).set("Quick");
  {
    Progress progress(log, std::chrono::milliseconds(1));
    progress.set("Naming \x1b");
    EXPECT_TRUE(test::wait_until([&] { return !test::read_file(folder / "log").empty(); }));
  }
  std::fclose(log);
  EXPECT_EQ(test::read_file(folder / "log"), "strobo: Naming \\x1b...\n");
}

// All that a real terminal is sent.
std::string progress_on_terminal(const char* type) {
  setenv("TERM", type, 1);
  setenv("NO_COLOR", "1", 1);
  int screen = -1, device = -1;
  if (openpty(&screen, &device, nullptr, nullptr, nullptr) != 0) return "there is no terminal";
  std::FILE* stream = fdopen(device, "w");
  std::string shown;
  {
    Progress progress(stream, std::chrono::milliseconds(1));
    progress.set("Naming");
    for (char letter = 0; !shown.ends_with("Naming...") && read(screen, &letter, 1) == 1;) shown += letter;
  }
  std::fclose(stream);
  for (char letter = 0; read(screen, &letter, 1) == 1;) shown += letter;
  close(screen);
  return shown;
}

TEST(Progress, IsRedrawnWithoutColourUnlessTheTerminalIsDumb) {
  EXPECT_THAT(progress_on_terminal("xterm"), testing::MatchesRegex("(\rstrobo: [^\x1b]*\x1b\\[K)+\r\x1b\\[K"));
  EXPECT_EQ(progress_on_terminal("dumb"), "strobo: Naming...\r\n");
}

}  // namespace
}  // namespace strobo::cli
