#include "profile/source_file.h"

#include <chrono>
#include <filesystem>
#include <fstream>

namespace strobo::profile {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kMaxSourceSize = 16 << 20;

std::string as_shown(std::string_view line) {
  constexpr size_t kTabWidth = 4;
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  if (line.ends_with('\r')) line.remove_suffix(1);
  std::string shown;
  for (const char letter : line) {
    shown.append(letter == '\t' ? kTabWidth - shown.size() % kTabWidth : 1, letter == '\t' ? ' ' : letter);
  }
  return shown;
}

// The path comes from the recording. Devices and pipes have no size, and the kernel's files claim to be empty.
std::optional<SourceFile> read_source(const fs::path& path) {
  std::error_code error;
  const uint64_t size = fs::file_size(path, error);
  if (error || size == 0 || size > kMaxSourceSize) return std::nullopt;
  std::ifstream in(path, std::ios::binary);
  if (!in) return std::nullopt;

  const auto modified = std::chrono::file_clock::to_sys(fs::last_write_time(path, error)).time_since_epoch();
  SourceFile source{.path = path, .modified = static_cast<uint64_t>(std::chrono::nanoseconds(modified).count())};
  for (std::string line; std::getline(in, line);) source.lines.push_back(as_shown(line));
  return source;
}

}  // namespace

std::optional<SourceFile> find_source(std::string_view path, const std::vector<std::string>& folders) {
  for (size_t start = 0; start < path.size(); ++start) {
    if (path[start] == '/' || (start != 0 && path[start - 1] != '/')) continue;
    for (const std::string& folder : folders) {
      if (std::optional<SourceFile> source = read_source(fs::path(folder) / path.substr(start))) return source;
    }
  }
  return read_source(path);
}

}  // namespace strobo::profile
