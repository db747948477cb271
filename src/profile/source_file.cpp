#include "profile/source_file.h"

#include <algorithm>
#include <fstream>

#include "profile/system.h"
#include "profile/text.h"

namespace strobo::profile {
namespace {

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
std::optional<SourceFile> read_source(const std::string& path) {
  const std::optional<FileStamp> stamp = stamp_of(path);
  if (!stamp || stamp->size == 0 || stamp->size > kMaxSourceSize) return std::nullopt;
  std::ifstream in(path, std::ios::binary);
  if (!in) return std::nullopt;

  SourceFile source{.path = path, .modified = stamp->modified};
  for (std::string line; std::getline(in, line);) source.lines.push_back(as_shown(line));
  return source;
}

}  // namespace

std::optional<SourceFile> find_source(std::string_view path, const std::vector<std::string>& folders) {
  std::string slashed(path);
  if (is_windows_path(path)) std::ranges::replace(slashed, '\\', '/');
  for (size_t start = 0; start < slashed.size(); ++start) {
    if (slashed[start] == '/' || (start != 0 && slashed[start - 1] != '/')) continue;
    for (const std::string& folder : folders) {
      if (std::optional<SourceFile> source = read_source(path_in(folder, slashed.substr(start)))) return source;
    }
  }
  return is_remote_path(path) ? std::nullopt : read_source(std::string(path));
}

}  // namespace strobo::profile
