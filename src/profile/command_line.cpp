#include "profile/command_line.h"

#include <algorithm>

#include "profile/text.h"

namespace strobo::profile {
namespace {

bool needs_no_quotes(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
         std::string_view("_-+=.,/:@%").find(letter) != std::string_view::npos;
}

}  // namespace

std::string shell_quoted(std::string_view word) {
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

std::vector<std::string_view> split_arguments(std::string_view arguments) {
  std::vector<std::string_view> words;
  while (!arguments.empty()) {
    words.push_back(arguments.substr(0, arguments.find('\0')));
    arguments.remove_prefix(std::min(arguments.size(), words.back().size() + 1));
  }
  return words;
}

std::string command_line(std::string_view arguments) {
  std::string line;
  for (const std::string_view word : split_arguments(arguments)) line += (line.empty() ? "" : " ") + shell_quoted(word);
  return line;
}

}  // namespace strobo::profile
