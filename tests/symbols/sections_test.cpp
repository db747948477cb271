#include <gmock/gmock.h>

#include <set>
#include <sstream>

#include "support/process.h"
#include "symbols/compressed_sections.h"
#include "symbols/eh_frame_ranges.h"
#include "symbols/elf_file.h"

namespace strobo::test {
namespace {

using Ranges = std::set<std::pair<uint64_t, uint64_t>>;

std::string path_of_library(const std::string& name) {
  const std::string line = run({.argv = {"gcc", "-print-file-name=" + name}}).out;
  return line.substr(0, line.find('\n'));
}

Ranges ranges_by_readelf(const std::string& path) {
  std::istringstream lines(run({.argv = {"readelf", "--debug-dump=frames,no-follow-links", path}}).out);
  Ranges ranges;
  for (std::string line; std::getline(lines, line);) {
    const size_t start = line.find(" pc="), end = line.find("..");
    if (start == std::string::npos) continue;
    ranges.emplace(std::stoull(line.substr(start + 4), nullptr, 16), std::stoull(line.substr(end + 2), nullptr, 16));
  }
  std::erase_if(ranges, [](const auto& range) { return range.first == range.second; });
  return ranges;
}

// Between them they have entries with personalities, and for signal frames.
TEST(Sections, FunctionsAreThoseThatReadelfFinds) {
  for (const char* name : {"libc.so.6", "libstdc++.so.6"}) {
    Ranges found;
    for (const auto& each : symbols::read_elf(symbols::MappedFile::open(path_of_library(name)))->functions()) {
      found.emplace(each.range.start, each.range.end);
    }
    EXPECT_GT(found.size(), 1000) << name;
    EXPECT_TRUE(found == ranges_by_readelf(path_of_library(name))) << name;
  }
}

TEST(Sections, DamageToUnwindTablesSparesTheEntriesBeforeIt) {
  const auto file = symbols::read_elf(symbols::MappedFile::open(path_of_library("libstdc++.so.6")));
  const std::string whole(file->section(".eh_frame").substr(0, 600));
  size_t before = 0;
  for (size_t size = 0; size < whole.size(); ++size) {
    const size_t count = symbols::ranges_in_eh_frame(whole.substr(0, size), 0).size();
    ASSERT_THAT(count - std::exchange(before, count), testing::AnyOf(0, 1)) << size;
    std::string damaged = whole;
    damaged[size] = '\xff';
    ASSERT_GE(symbols::ranges_in_eh_frame(damaged, 0).size(), count) << size;
  }
  EXPECT_GT(before, 10);
}

TEST(Sections, ACompressedOneIsWholeOrEmpty) {
  using namespace std::string_literals;
  const std::string stream = "\x78\x9c\x4b\x4c\x4a\x06\x00\x02\x4d\x01\x27"s;
  const auto expanded = [](const std::string& size, const std::string& bytes) {
    return std::string(symbols::expand_gnu_section("ZLIB" + std::string(8 - size.size(), '\0') + size + bytes).bytes());
  };
  EXPECT_EQ(expanded("\3", stream), "abc");
  for (const std::string& size : {"\2"s, "\4"s, "\1\0\0\0\0\0"s}) EXPECT_EQ(expanded(size, stream), "");
  EXPECT_EQ(expanded("\3", stream.substr(0, stream.size() - 1)), "");
}

}  // namespace
}  // namespace strobo::test
