#include "cli/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace strobo::cli {
namespace {

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0) != 0x80; }

// The offset of the character that has `count` others before it.
size_t offset_of(std::string_view text, size_t count) {
  for (size_t i = 0; i < text.size(); ++i) {
    if (starts_character(text[i]) && count-- == 0) return i;
  }
  return text.size();
}

bool needs_no_quotes(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
         std::string_view("_-+=.,/:@%").find(letter) != std::string_view::npos;
}

// Rust's "<Type as Trait>::f" and C++'s "operator<" have brackets that are not arguments.
std::string without_template_arguments(std::string_view name) {
  std::string kept;
  size_t depth = 0;
  for (const char letter : name) {
    const bool after_name =
        !kept.empty() && (std::isalnum(static_cast<unsigned char>(kept.back())) != 0 || kept.back() == '_');
    if (depth != 0) {
      depth += static_cast<size_t>(letter == '<') - static_cast<size_t>(letter == '>');
    } else if (letter == '<' && after_name && !kept.ends_with("operator")) {
      kept += "<...>";
      depth = 1;
    } else {
      kept += letter;
    }
  }
  return depth == 0 ? kept : std::string(name);
}

}  // namespace

std::string printable_lines(std::string_view text) {
  std::string result;
  for (size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
    result += printable(text.substr(0, end)) + '\n';
    text.remove_prefix(end + 1);
  }
  return result + printable(text);
}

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

std::string path_argument(std::string_view path) {
  return shell_quoted(std::string(path.starts_with('-') ? "./" : "").append(path));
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

size_t text_width(std::string_view text) { return std::ranges::count_if(text, starts_character); }

std::string shortened(std::string_view text, size_t width) {
  constexpr std::string_view kGap = "...";
  const size_t length = text_width(text);
  if (length <= width || width <= kGap.size()) return std::string(text);
  const size_t tail = (width - kGap.size()) / 3;
  const size_t head = width - kGap.size() - tail;
  return fmt::format("{}{}{}", text.substr(0, offset_of(text, head)), kGap,
                     text.substr(offset_of(text, length - tail)));
}

std::string shortened_function(std::string name, size_t width) {
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  if (text_width(name) <= width) return name;
  for (size_t at = name.find(kAnonymous); at != std::string::npos; at = name.find(kAnonymous, at)) {
    name.erase(at, kAnonymous.size());
  }
  if (text_width(name) > width) name = without_template_arguments(name);
  return shortened(name, width);
}

std::string format_share(uint64_t part, uint64_t whole) {
  return fmt::format("{:.1f}%", whole == 0 ? 0 : 100 * static_cast<double>(part) / static_cast<double>(whole));
}

}  // namespace strobo::cli
