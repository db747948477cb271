#include "cli/manuals/manuals.h"
#include "cli/manuals/words.h"

namespace strobo::cli::manuals {
namespace {

std::string fish_quoted(const std::string& text) { return "'" + replaced(text, {{"\\", "\\\\"}, {"'", "\\'"}}) + "'"; }

std::string fish_rule(const std::string& condition, const std::string& offer) {
  return "complete -c strobo -n " + fish_quoted(condition) + offer + '\n';
}

std::string fish_offer(const Argument& argument) {
  switch (argument.value) {
    case Value::kFile:
      return " -F";
    case Value::kFolder:
      return " -f -a '(__fish_complete_directories)'";
    case Value::kChoice:
      return " -f -a " + fish_quoted(joined(argument.choices));
    case Value::kChoiceList:
      return " -f -a " + fish_quoted("(__strobo_offer_list " + joined(argument.choices) + ')');
    case Value::kCommand:
      return " -f -a '(__strobo_offer_command)'";
    default:
      return " -f";
  }
}

// What the template's walk over the line must know.
std::string fish_shape(const Command& command, const std::string& path) {
  std::string valued, optional, subcommands, runs_command;
  for (const Argument& option : command.options) {
    if (option.value != Value::kNone) (option.may_lack_value ? optional : valued) += ' ' + joined(option.names);
  }
  for (const Argument& positional : command.positionals) {
    if (positional.value == Value::kCommand) runs_command = " yes";
  }
  for (const Command& each : command.subcommands) subcommands += ' ' + each.name;
  return "function __shape_of_" + path + " --no-scope-shadowing\n    set valued" + valued + "\n    set optional" +
         optional + "\n    set subcommands" + subcommands + "\n    set runs_command" + runs_command + "\nend\n";
}

}  // namespace

std::string fish_rules(const Command& command, const std::string& path) {
  std::string text = '\n' + fish_shape(command, path);
  for (const Argument& option : command.options) {
    std::string offer;
    for (const std::string& name : option.names)
      offer += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
    if (option.value != Value::kNone && !option.may_lack_value) offer += " -r" + fish_offer(option);
    text += fish_rule("__strobo_takes_options " + path, offer + " -d " + fish_quoted(option.help));
  }
  const std::string is_at = "__strobo_is_at " + path;
  size_t position = 0;
  for (const Argument& positional : command.positionals) {
    text += fish_rule(is_at + (positional.repeats ? " -ge " : " -eq ") + std::to_string(position++),
                      fish_offer(positional));
  }
  for (const Command& each : command.subcommands) {
    text += fish_rule(is_at + " -eq " + std::to_string(position), " -a " + each.name + " -d " + fish_quoted(each.help));
  }
  for (const Command& each : command.subcommands) text += fish_rules(each, path + '_' + each.name);
  return text;
}

}  // namespace strobo::cli::manuals
