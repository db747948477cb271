#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace strobo::profile {

// As sh needs it to read one word, and as cmd.exe and a Windows program do. The results are printable.
std::string posix_quoted(std::string_view word);
std::string windows_quoted(std::string_view word);

// Arguments that are each ended by a zero byte.
std::vector<std::string_view> split_arguments(std::string_view arguments);

// The same, as one would type them.
std::string command_line(std::string_view arguments);

}  // namespace strobo::profile
