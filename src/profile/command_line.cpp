#include "profile/command_line.h"

#include <algorithm>
#include <cctype>

#include "profile/system.h"
#include "profile/text.h"

namespace strobo::profile {
namespace {

bool needs_no_quotes(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
         std::string_view("_-+=.,/:@%").find(letter) != std::string_view::npos;
}

}  // namespace

std::string posix_quoted(std::string_view word) {
  if (!word.empty() && std::ranges::all_of(word, needs_no_quotes)) return std::string(word);
  // Inside $'...' the shell reads back the \xNN that printable() writes.
  const bool escapes = printable(word) != word;
  std::string quoted = escapes ? "$'" : "'";
  for (const char letter : word) {
    if (letter == '\'') {
      quoted += escapes ? "\\'" : "'\\''";
    } else {
      quoted.append(letter == '\\' && escapes ? 2 : 1, letter);
    }
  }
  return printable(quoted + "'");
}

// Backslashes are doubled only where a quotation mark follows them.
std::string windows_quoted(std::string_view word) {
  const auto is_plain = [](char letter) { return letter == '\\' || (letter != ',' && needs_no_quotes(letter)); };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string(word);
  std::string quoted = "\"";
  size_t backslashes = 0;
  for (const char letter : word) {
    if (letter == '"') quoted.append(backslashes + 1, '\\');
    backslashes = letter == '\\' ? backslashes + 1 : 0;
    quoted += letter;
  }
  return printable(quoted.append(backslashes, '\\') + '"');
}

std::vector<std::string_view> split_arguments(std::string_view arguments) {
  std::vector<std::string_view> words;
  while (!arguments.empty()) {
    words.push_back(arguments.substr(0, arguments.find('\0')));
    arguments.remove_prefix(std::min(arguments.size(), words.back().size() + 1));
  }
  return words;
}

std::string command_line(std::string_view arguments) {
  const std::vector<std::string_view> words = split_arguments(arguments);
  const bool is_from_windows = !words.empty() && (is_windows_path(words[0]) || lower_case(words[0]).ends_with(".exe"));
  const auto quote = is_from_windows ? windows_quoted : shell_quoted;
  std::string line;
  for (const std::string_view word : words) line += (line.empty() ? "" : " ") + quote(word);
  return line;
}

}  // namespace strobo::profile
