// The man page and the shells' completions. The files in `templates` have all that does not depend on the arguments.
#pragma once

#include <string>

#include "cli/manuals/description.h"

namespace strobo::cli::manuals {

// The template at `path`, with each @NAME@ filled in. Throws if it cannot be read.
std::string filled_template(const std::string& path, const Command& program);

// `path` names the command: by its words for the man page, and as one identifier for a shell.
std::string man_sections(const Command& command, const std::string& path);
std::string bash_cases(const Command& command, const std::string& path);
std::string zsh_functions(const Command& command, const std::string& path);
std::string fish_rules(const Command& command, const std::string& path);

}  // namespace strobo::cli::manuals
