#include "profile/shortening.h"

#include <fmt/core.h>

#include <algorithm>

namespace strobo::profile {
namespace {

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0) != 0x80; }

// The offset of the character that has `count` others before it.
size_t offset_of(std::string_view text, size_t count) {
  for (size_t i = 0; i < text.size(); ++i) {
    if (starts_character(text[i]) && count-- == 0) return i;
  }
  return text.size();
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

}  // namespace strobo::profile
