// Text for the terminal.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "profile/text.h"

namespace strobo::cli {

// For anything that a program or a recording supplied.
using profile::printable;

// The same, keeping newlines.
std::string printable_lines(std::string_view text);

// As a shell needs it to read one word. The result is printable.
std::string shell_quoted(std::string_view word);

// The same, for a path that must not pass for an option.
std::string path_argument(std::string_view path);

// Arguments that are each ended by a zero byte.
std::vector<std::string_view> split_arguments(std::string_view arguments);

// The same, as one would type them.
std::string command_line(std::string_view arguments);

// Printable `text` within `width` characters, with its middle left out if need be.
std::string shortened(std::string_view text, size_t width);

// The same for a function's name, which first loses its anonymous namespaces and then its template arguments.
std::string shortened_function(std::string name, size_t width);

// The number of characters in printable `text`.
size_t text_width(std::string_view text);

// "12.3%".
std::string format_share(uint64_t part, uint64_t whole);

}  // namespace strobo::cli
