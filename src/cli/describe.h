#pragma once

#include "cli/arguments.h"

namespace strobo::cli {

// The hidden command with which the build makes the man page and the completions. It is not for users, and may change.
void add_template_command(CLI::App& app);

}  // namespace strobo::cli
