#include "cli/manuals/manuals.h"
#include "cli/manuals/words.h"

namespace strobo::cli::manuals {
namespace {

std::string zsh_quoted(const std::string& text) { return "'" + replaced(text, {{"'", "'\\''"}}) + "'"; }
std::string zsh_line(const std::string& text) { return " \\\n    " + zsh_quoted(text); }

std::string zsh_field(const std::string& text) {
  return replaced(text, {{"\\", "\\\\"}, {"[", "\\["}, {"]", "\\]"}, {":", "\\:"}});
}

std::string zsh_action(const Argument& argument) {
  switch (argument.value) {
    case Value::kFile:
      return "_files";
    case Value::kFolder:
      return "_files -/";
    case Value::kChoice:
      return '(' + joined(argument.choices) + ')';
    case Value::kChoiceList:
      return "_sequence compadd - " + joined(argument.choices);
    case Value::kCommand:
      return " _strobo__command";
    default:
      return " ";
  }
}

std::string zsh_value(const Argument& argument) {
  return ':' + zsh_field(argument.placeholder) + ':' + zsh_action(argument);
}

std::string zsh_option(const Argument& option, const std::string& name) {
  const std::string start = (option.repeats ? "*" : '(' + joined(option.names) + ')') + name;
  const std::string help = '[' + zsh_field(option.help) + ']';
  if (option.value == Value::kNone) return start + help;
  return start + (name.starts_with("--") ? '=' : '+') + help + (option.may_lack_value ? ":" : "") + zsh_value(option);
}

}  // namespace

std::string zsh_functions(const Command& command, const std::string& path) {
  std::string text = '_' + path + "() {\n  _arguments -S";
  for (const Argument& option : command.options) {
    for (const std::string& name : option.names) text += zsh_line(zsh_option(option, name));
  }
  for (const Argument& positional : command.positionals) {
    const std::string start = positional.value == Value::kCommand ? "(-)*::" : positional.repeats ? "*" : "";
    text += zsh_line(start + zsh_value(positional));
  }
  if (command.subcommands.empty()) return text + "\n}\n\n";

  text += zsh_line("(-): : _" + path + "__subcommands") + zsh_line("(-)*:: : _strobo__descend _" + path) + "\n}\n\n";
  text += '_' + path + "__subcommands() {\n  _strobo__offer";
  for (const Command& each : command.subcommands) text += zsh_line(each.name + ':' + each.help);
  text += "\n}\n\n";
  for (const Command& each : command.subcommands) text += zsh_functions(each, path + '_' + each.name);
  return text;
}

}  // namespace strobo::cli::manuals
