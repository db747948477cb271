#include "symbols/code_lists.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

namespace strobo::symbols {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::vector<std::string> entries_of(std::string_view text, std::string* fault = nullptr) {
  std::vector<std::string> entries;
  const std::string found = read_perf_map(text, [&](const ListedCode& code) {
    entries.push_back(fmt::format("{:x}-{:x}|{}|{}|{}", code.start, code.end, code.name, code.file, code.line));
  });
  if (fault != nullptr) *fault = found;
  EXPECT_TRUE(fault != nullptr || found.empty()) << found;
  return entries;
}

TEST(PerfMap, EachRuntimesNamesAreTakenApart) {
  EXPECT_THAT(entries_of("10 1 JS:*work /my app/main.js:2:14\n"
                         "10 1 JS:~get size node:internal/url:7:1\n"
                         "10 1 LazyCompile:~ file:///a.mjs:3\n"
                         "10 1 py::Shape.area:/a:b.py\n"
                         "0x0000000000000010 0x0000000000000001 long a.Main.work(int, long)\n"
                         "10 1 StubRoutines (1)\n"),
              ElementsAre("10-11|work|/my app/main.js|2", "10-11|get size|node:internal/url|7", "10-11||/a.mjs|3",
                          "10-11|Shape.area|/a:b.py|0", "10-11|a.Main.work(int, long)|[java]|0",
                          "10-11|StubRoutines (1)|[generated code]|0"));
}

TEST(PerfMap, AFileAsAnEditorSavesItReadsTheSame) {
  EXPECT_EQ(entries_of("\xef\xbb\xbf 1A\t0X2  one two \r\n\r\n2b 3 three\r\n "),
            entries_of("1a 2 one two\n2b 3 three\n"));
}

TEST(PerfMap, WhatIsWrongIsNamedAndTheRestIsKept) {
  std::string fault;
  EXPECT_EQ(entries_of("1 1 a\nnonsense\nffffffffffffffff 2 wraps\n3 1 b\n", &fault).size(), 2);
  EXPECT_THAT(fault, HasSubstr("2, from line 2"));
  EXPECT_EQ(entries_of("1 1 a\n2 1 unfini", &fault).size(), 1);
  EXPECT_THAT(fault, HasSubstr("unfinished"));
  EXPECT_THAT(read_jit_dump("1 1 a\n", nullptr), HasSubstr("not a jitdump"));
}

}  // namespace
}  // namespace strobo::symbols
