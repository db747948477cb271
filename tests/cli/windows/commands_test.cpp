// strobo.exe on a recording whose name is not ASCII.
#include "cli/commands.h"

#include <cstdlib>
#include <filesystem>

#include "profile/system.h"

namespace strobo::test {
namespace {

using testing::HasSubstr;

TEST_F(Commands, TakeAndShowNamesThatNoCodePageHolds) {
  const std::string name = folder / "\u65e5\u672c \u0416\u00e9\U0001F525";
  std::filesystem::create_directory(name);
  const Outcome outcome = strobo("symbolize", {"-o", name + "\\copy.strobo"});
  EXPECT_THAT(outcome.err, HasSubstr("In \"" + name + "\\copy.strobo\", "));
  EXPECT_EQ(run_strobo({"report", name + "\\copy.strobo"}).out, output("report"));
  EXPECT_THAT(run_strobo({"report", name + "\\none"}).err, HasSubstr(name + "\\none: No such file"));
}

TEST_F(Commands, WriteTheSameBytesToAPipeAsToAFile) {
  for (const char* format : {"pprof", "perfetto", "folded"}) {
    output("export", {"--format", format, "-o", folder / "out"});
    EXPECT_EQ(output("export", {"--format", format}), read_file(folder / "out")) << format;
  }
  EXPECT_THAT(read_file(folder / "out"), testing::AllOf(HasSubstr("\n"), testing::Not(HasSubstr("\r"))));
}

TEST_F(Commands, WriteToADeviceAndLeaveNoFileBehindAFailure) {
  output("export", {"--format", "pprof", "-o", "NUL"});
  EXPECT_THAT(strobo("export", {"--format", "folded", "-o", folder / "none/out"}).err, HasSubstr("No such file"));
  EXPECT_NE(run_strobo({"export", folder / "none", "--format", "folded", "-o", folder / "out"}).status, 0);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

TEST_F(Commands, FindSourcesByTheEndOfAWindowsPath) {
  write_file(path, demo_recording("Q:\\build\\src\\app.c"));
  std::filesystem::create_directory(folder / "src");
  write_file(folder / "src/app.c", std::string(19, '\n') + "the hot line\r\n");
  EXPECT_THAT(output("report", {"--lines", "work", "--source-dir", folder / "."}), HasSubstr("20  the hot line\n"));
}

TEST_F(Commands, KeepTheirPageInTheUsersCache) {
  _putenv_s("LOCALAPPDATA", (folder / "cache").c_str());
  _putenv_s("BROWSER", (folder / "none.exe").c_str());
  const Outcome outcome = strobo("view");
  ASSERT_THAT(outcome.out, testing::StartsWith(folder / "cache/strobo/view-"));
  EXPECT_THAT(read_file(outcome.out.substr(0, outcome.out.size() - 1)), HasSubstr("</html>"));
  EXPECT_THAT(outcome.err, HasSubstr("none.exe was not found"));
}

TEST(Paths, OfOtherMachinesAndOfDevicesAreRemote) {
  for (const char* path :
       {R"(\\host\share\a.dll)", "//host/share/a.dll", R"(\\?\UNC\host\a)", R"(\??\UNC\host\a)", R"(\\.\pipe\a)"}) {
    EXPECT_TRUE(profile::is_remote_path(path)) << path;
  }
  for (const char* path : {R"(C:\a.dll)", R"(\\?\C:\a.dll)", R"(\a.dll)", "a.dll"})
    EXPECT_FALSE(profile::is_remote_path(path)) << path;
}

}  // namespace
}  // namespace strobo::test
