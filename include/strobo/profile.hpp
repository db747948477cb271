// Reads a recording, names its addresses and exports it, as the strobo program does. docs/reading.md is the manual.
//
// Link strobo::profile, or strobo::symbols to call symbolize() too. Only the second brings LLVM.
// Every failure throws std::runtime_error, which says why.
#pragma once

#include <chrono>
#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace strobo {

// Each means what the option of `strobo export` with its name does. Those that are empty leave nothing out.
struct ExportOptions {
  std::string metric = {};  // "cpu", "wall" or "samples". Empty for the default.
  std::vector<std::string> threads = {};
  std::optional<std::chrono::nanoseconds> from = {};
  std::optional<std::chrono::nanoseconds> to = {};
  std::vector<std::string> focus = {};
  std::vector<std::string> ignore = {};
  std::vector<std::string> tags = {};  // "key=value", or "key" for any value.
  std::vector<std::string> states = {};
  std::vector<std::string> spans = {};
  std::string clock = {};  // For the format "art": "wall", "thread-cpu" or "dual".
};

// The names of the formats, such as "folded" and "pprof".
std::vector<std::string> export_formats();

// Several threads may call the const functions of one at once.
class Recording {
 public:
  static Recording from_file(const std::string& path);
  static Recording from_bytes(std::string_view bytes);  // They need not outlast the call.

  Recording(Recording&&) noexcept;
  Recording& operator=(Recording&&) noexcept;
  ~Recording();

  // False if it was cut short or damaged, in which case this holds what was left.
  bool is_whole() const;

  // Returns warnings, such as about a part of a filter that matched nothing. Open a file in binary mode.
  std::vector<std::string> export_to(std::ostream& out, std::string_view format,
                                     const ExportOptions& options = {}) const;
  std::string export_to_string(std::string_view format, const ExportOptions& options = {}) const;

 private:
  friend std::vector<std::string> symbolize(Recording& recording, const std::vector<std::string>& symbol_dirs);

  struct Content;
  explicit Recording(std::unique_ptr<Content> content);

  std::unique_ptr<Content> content_;
};

// Gives addresses their functions, inlined frames and lines, from the files at the recorded paths or under
// `symbol_dirs`. It changes no file and uses no network. Returns warnings, such as about a module without symbols.
std::vector<std::string> symbolize(Recording& recording, const std::vector<std::string>& symbol_dirs = {});

}  // namespace strobo
