// The two kinds of file in which an unmodified runtime lists its generated code.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace strobo::symbols {

struct ListedCode {
  uint64_t start = 0;
  uint64_t end = 0;
  uint64_t time = 0;         // Zero if the file does not say.
  uint64_t file_offset = 0;  // Of the end of its entry.
  bool has_gone = false;     // It has been moved away, and the rest is empty.
  std::string_view name;
  std::string_view file;
  uint32_t line = 0;                                 // Where the function begins.
  std::vector<std::pair<uint64_t, uint32_t>> lines;  // An offset, and the line from there on.
};

using TakeCode = std::function<void(const ListedCode&)>;

// These take what is sound, in the file's order. They return what is wrong with the rest, as words that follow the
// file's name, or nothing.
std::string read_perf_map(std::string_view text, const TakeCode& take);
std::string read_jit_dump(std::string_view bytes, const TakeCode& take);

}  // namespace strobo::symbols
