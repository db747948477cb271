// Paths and commands from Windows, as any system shows them.
#include <gtest/gtest.h>

#include "profile/command_line.h"
#include "profile/source_file.h"
#include "profile/text.h"
#include "support/files.h"

namespace strobo::test {
namespace {

TEST(WindowsText, ABackslashEndsAFolderExceptInAUnixPath) {
  EXPECT_EQ(profile::file_name(R"(C:\Program Files\app.exe)"), "app.exe");
  EXPECT_EQ(profile::file_name(R"(C:\src/lib\a.cpp)"), "a.cpp");
  EXPECT_EQ(profile::file_name(R"(scripts\main.lua)"), "main.lua");
  EXPECT_EQ(profile::file_name(R"(/run/a\x2db)"), R"(a\x2db)");
}

TEST(WindowsText, ACommandIsQuotedAsItWasTyped) {
  using namespace std::string_view_literals;
  EXPECT_EQ(profile::command_line("C:\\my app\\a.exe\0..\\b\0say \\\"hi\"\0my dir\\\0\0"sv),
            R"("C:\my app\a.exe" ..\b "say \\\"hi\"" "my dir\\" "")");
}

TEST(WindowsText, ASourceIsFoundByTheEndOfItsPath) {
  const TempDir folder;
  std::filesystem::create_directory(folder / "lib");
  write_file(folder / "lib/a.cpp", "int a;\r\n");
  const auto source = profile::find_source(R"(Q:\build\lib\a.cpp)", {folder.path().string()});
  EXPECT_EQ(source.value_or(profile::SourceFile{}).lines, std::vector<std::string>{"int a;"});
}

}  // namespace
}  // namespace strobo::test
