// Text from a profiled program or a recording is bytes of any kind. These make it safe to show.
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace strobo::profile {

// Valid UTF-8 on one line, with nothing that a terminal acts on: the other bytes are written as \xNN.
std::string printable(std::string_view text);

// Valid UTF-8, for formats that escape the rest themselves: invalid bytes are written as \xNN.
std::string valid_utf8(std::string_view text);

std::string to_hex(std::string_view bytes);

// What follows the last slash.
std::string_view file_name(std::string_view path);

// The first few names, between commas and printable, or "none".
std::string some_of(const std::set<std::string_view>& names);

// Only ASCII letters change.
std::string lower_case(std::string_view text);

bool contains_any_case(std::string_view text, std::string_view word);

}  // namespace strobo::profile
