// Text for the terminal.
#pragma once

#include <string>
#include <string_view>

#include "profile/command_line.h"
#include "profile/shortening.h"
#include "profile/system.h"
#include "profile/text.h"

namespace strobo::cli {

using profile::command_line;
using profile::shell_quoted;
using profile::shortened;
using profile::shortened_function;
using profile::split_arguments;
using profile::text_width;

// For anything that a program or a recording supplied.
using profile::printable;

// The same, keeping newlines.
std::string printable_lines(std::string_view text);

// As shell_quoted(), for a path that must not pass for an option.
std::string path_argument(std::string_view path);

}  // namespace strobo::cli
