#include "cli/manuals/manuals.h"
#include "cli/manuals/words.h"

namespace strobo::cli::manuals {
namespace {

// A long list of choices may break after a bar.
std::string roff(const std::string& text) {
  return replaced(text, {{"\\", "\\e"}, {"-", "\\-"}, {"`", "\\(ga"}, {"'", "\\(aq"}, {"|", "|\\:"}});
}

std::string roff_line(const std::string& text) { return "\\&" + roff(text) + '\n'; }
std::string bold(const std::string& text) { return "\\fB" + roff(text) + "\\fR"; }
std::string italic(const std::string& text) { return "\\fI" + roff(text) + "\\fR"; }

std::string man_term(const Argument& argument) {
  std::vector<std::string> words;
  if (!argument.names.empty()) words.push_back(bold(joined(argument.names, ", ")));
  if (argument.value != Value::kNone) words.push_back(italic(argument.placeholder));
  return joined(words);
}

std::string man_synopsis(const Command& command, const std::string& path) {
  std::string line = bold(path) + " [" + italic("OPTION") + "...]";
  for (const Argument& option : command.options) {
    if (option.is_required) line += ' ' + bold(option.names.front()) + ' ' + italic(option.placeholder);
  }
  for (const Argument& positional : command.positionals) {
    const std::string words = (positional.value == Value::kCommand ? bold("--") + ' ' : "") + man_term(positional) +
                              (positional.repeats ? "..." : "");
    line += positional.is_required ? ' ' + words : " [" + words + ']';
  }
  return line + (command.subcommands.empty() ? "" : ' ' + italic("SUBCOMMAND") + " ...") + '\n';
}

std::string man_entries(const std::vector<Argument>& arguments) {
  std::string text;
  std::string group;
  for (const Argument& argument : arguments) {
    if (argument.help.empty()) continue;
    if (argument.group != group) text += ".PP\n" + roff_line(argument.group.empty() ? "Also:" : argument.group + ':');
    group = argument.group;
    text += ".TP\n" + man_term(argument) + '\n' + roff_line(argument.help);
  }
  return text;
}

}  // namespace

std::string man_sections(const Command& command, const std::string& path) {
  std::string text = ".SS \"" + roff(path) + "\"\n" + man_synopsis(command, path) + ".PP\n" + roff_line(command.help) +
                     man_entries(command.positionals) + man_entries(command.options);
  for (const Command& each : command.subcommands) text += ".TP\n" + bold(each.name) + '\n' + roff_line(each.help);
  for (const Command& each : command.subcommands) text += man_sections(each, path + ' ' + each.name);
  return text;
}

}  // namespace strobo::cli::manuals
