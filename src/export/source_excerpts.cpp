#include "export/source_excerpts.h"

#include <algorithm>
#include <array>

#include "profile/source_file.h"
#include "profile/text.h"

namespace strobo::exports {
namespace {

constexpr uint64_t kContext = 4;
constexpr size_t kLongestLine = 400;
constexpr size_t kMostBytes = 8 << 20;
constexpr size_t kMostFiles = 5000;

bool is_source(std::string_view path) {
  constexpr std::array kExtensions = {"asm", "c",    "c++", "cc", "cjs",   "cpp", "cppm", "cs",  "cu",  "cxx", "d",
                                      "def", "f",    "f90", "go", "h",     "h++", "hh",   "hpp", "hxx", "inc", "inl",
                                      "ipp", "java", "js",  "kt", "l",     "lua", "m",    "mjs", "ml",  "mm",  "nim",
                                      "py",  "rb",   "rs",  "s",  "swift", "tcc", "tpp",  "ts",  "y",   "zig"};
  const std::string name = profile::lower_case(profile::file_name(path));
  const size_t dot = name.rfind('.');
  if (dot != std::string::npos) return std::ranges::count(kExtensions, name.substr(dot + 1)) != 0;
  const size_t library = path.rfind("/include/c++/");  // Its headers have no extension.
  return library != std::string_view::npos && path.find("..", library) == std::string_view::npos;
}

}  // namespace

std::vector<Excerpt> source_excerpts(const profile::Recording& recording,
                                     const std::map<uint32_t, std::set<uint32_t>>& lines,
                                     const std::vector<std::string>& folders) {
  std::vector<Excerpt> excerpts;
  size_t bytes = 0;
  for (const auto& [file, wanted] : lines) {
    if (bytes > kMostBytes || excerpts.size() == kMostFiles) break;
    if (!is_source(recording.texts[file])) continue;
    const std::optional<profile::SourceFile> source = profile::find_source(recording.texts[file], folders);
    if (!source) continue;
    Excerpt& excerpt = excerpts.emplace_back(
        Excerpt{file, recording.session.unix_time != 0 && source->modified > recording.session.unix_time});
    uint64_t next = 1;
    for (const uint64_t line : wanted) {
      next = std::max(next, line - std::min(line, kContext));
      for (; next <= std::min<uint64_t>(line + kContext, source->lines.size()); ++next) {
        bytes += excerpt.lines.emplace_back(next, source->lines[next - 1].substr(0, kLongestLine)).second.size();
      }
    }
  }
  return excerpts;
}

}  // namespace strobo::exports
