#include "profile/text.h"

#include <rapidjson/encodings.h>
#include <rapidjson/memorystream.h>

#include <algorithm>

namespace strobo::profile {
namespace {

// Control characters, line separators, and the marks that reorder the text around them.
bool acts_on_terminal(unsigned code) {
  return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

std::string escaped(std::string_view text, bool escape_controls) {
  if (std::ranges::all_of(text, [](char letter) { return letter >= ' ' && letter <= '~'; })) return std::string(text);
  std::string result;
  while (!text.empty()) {
    rapidjson::MemoryStream in(text.data(), text.size());  // NOLINT(bugprone-suspicious-stringview-data-usage)
    unsigned code = 0;
    const bool keep = rapidjson::UTF8<>::Decode(in, &code) && !(escape_controls && acts_on_terminal(code));
    const std::string_view taken = text.substr(0, keep ? in.Tell() : 1);
    result += keep ? std::string(taken) : "\\x" + to_hex(taken);
    text.remove_prefix(taken.size());
  }
  return result;
}

char lower(char letter) { return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter; }

}  // namespace

std::string printable(std::string_view text) { return escaped(text, true); }

std::string valid_utf8(std::string_view text) { return escaped(text, false); }

std::string to_hex(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string hex;
  for (const char letter : bytes) {
    const auto byte = static_cast<unsigned char>(letter);
    hex += kDigits[byte >> 4];
    hex += kDigits[byte & 15];
  }
  return hex;
}

bool is_windows_path(std::string_view path) {
  return !path.starts_with('/') && path.find('\\') != std::string_view::npos;
}

std::string_view file_name(std::string_view path) { return path.substr(folder_part(path).size()); }

std::string_view folder_part(std::string_view path) {
  return path.substr(0, path.find_last_of(is_windows_path(path) ? "/\\" : "/") + 1);
}

std::string path_in(std::string_view folder, std::string_view name) {
  std::string path(folder);
  if (!file_name(folder).empty()) path += is_windows_path(folder) ? '\\' : '/';
  return path.append(name);
}

std::string some_of(const std::set<std::string_view>& names) {
  constexpr size_t kShown = 12;
  std::string list;
  size_t shown = 0;
  for (const std::string_view name : names) {
    if (shown != 0) list += ", ";
    if (shown++ == kShown) return list + "...";
    list += name.empty() ? "''" : printable(name);
  }
  return names.empty() ? "none" : list;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lower;
}

bool contains_any_case(std::string_view text, std::string_view word) {
  return !std::ranges::search(text, word, {}, lower, lower).empty();
}

}  // namespace strobo::profile
