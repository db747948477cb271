#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace strobo::profile {

// As a shell needs it to read one word. The result is printable.
std::string shell_quoted(std::string_view word);

// Arguments that are each ended by a zero byte.
std::vector<std::string_view> split_arguments(std::string_view arguments);

// The same, as one would type them.
std::string command_line(std::string_view arguments);

}  // namespace strobo::profile
