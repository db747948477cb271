#include "cli/manuals/manuals.h"

#include <fstream>
#include <stdexcept>

#include "cli/manuals/words.h"

namespace strobo::cli::manuals {

std::string filled_template(const std::string& path, const Command& program) {
  std::string text;
  if (!std::getline(std::ifstream(path), text, '\0')) throw std::runtime_error("cannot read " + path);
  return replaced(text, {{"@VERSION@", STROBO_VERSION},
                         {"@MAN_SECTIONS@\n", man_sections(program, program.name)},
                         {"@BASH_CASES@\n", bash_cases(program, program.name)},
                         {"@ZSH_FUNCTIONS@\n", zsh_functions(program, program.name)},
                         {"@FISH_RULES@\n", fish_rules(program, program.name)}});
}

}  // namespace strobo::cli::manuals
