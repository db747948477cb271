#include "cli/manuals/manuals.h"
#include "cli/manuals/words.h"

namespace strobo::cli::manuals {
namespace {

std::string bash_kind(const Argument& argument) {
  if (argument.may_lack_value) return "'optional'";
  switch (argument.value) {
    case Value::kNone:
      return "'flag'";
    case Value::kText:
      return "'text'";
    case Value::kFile:
      return "'file'";
    case Value::kFolder:
      return "'folder'";
    case Value::kChoice:
      return "'choice " + joined(argument.choices) + "'";
    case Value::kChoiceList:
      return "'list " + joined(argument.choices) + "'";
    case Value::kCommand:
      return "'command'";
  }
  return "";
}

}  // namespace

std::string bash_cases(const Command& command, const std::string& path) {
  std::vector<std::string> options, positionals, subcommands;
  std::string rest = "'text'";
  for (const Argument& option : command.options) {
    for (const std::string& name : option.names) options.push_back('[' + name + "]=" + bash_kind(option));
  }
  for (const Argument& positional : command.positionals) {
    positionals.push_back(bash_kind(positional));
    if (positional.repeats) rest = positionals.back();
  }
  std::string others;
  for (const Command& each : command.subcommands) {
    subcommands.push_back(each.name);
    others += bash_cases(each, path + '_' + each.name);
  }
  if (!subcommands.empty()) positionals.push_back("'subcommand " + joined(subcommands) + "'");
  return "  if [[ $1 == " + path + " ]]; then\n    options=(" + joined(options) + ")\n    positionals=(" +
         joined(positionals) + ")\n    rest=" + rest + "\n  fi\n" + others;
}

}  // namespace strobo::cli::manuals
