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

// A recording may be from another system, so these three go by the path and not by the host.
bool is_windows_path(std::string_view path);

// What follows the last separator, and all that comes before it, with the separator.
std::string_view file_name(std::string_view path);
std::string_view folder_part(std::string_view path);

// With the kind of separator that the folder has.
std::string path_in(std::string_view folder, std::string_view name);

// The first few names, between commas and printable, or "none".
std::string some_of(const std::set<std::string_view>& names);

// Only ASCII letters change.
std::string lower_case(std::string_view text);

bool contains_any_case(std::string_view text, std::string_view word);

}  // namespace strobo::profile
