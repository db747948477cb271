// What a man page or a shell needs to know of a command's arguments.
#pragma once

#include <string>
#include <vector>

namespace strobo::cli::manuals {

enum class Value { kNone, kText, kFile, kFolder, kChoice, kChoiceList, kCommand };

struct Argument {
  std::vector<std::string> names;  // With their dashes. A positional has none.
  std::string placeholder;         // Such as "FILE" or "wall|cpu".
  std::string help;
  std::string group;  // Empty for the usual one.
  Value value = Value::kNone;
  std::vector<std::string> choices;
  bool may_lack_value = false;
  bool is_required = false;
  bool repeats = false;
};

struct Command {
  std::string name;
  std::string help;
  std::vector<Argument> options;
  std::vector<Argument> positionals;
  std::vector<Command> subcommands;
};

}  // namespace strobo::cli::manuals
