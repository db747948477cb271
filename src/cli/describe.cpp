// Reads CLI11's definitions back, so that the man page and the completions cannot drift from them.
#include "cli/describe.h"

#include <CLI/CLI.hpp>
#include <array>
#include <memory>

#include "cli/manuals/manuals.h"
#include "profile/output_file.h"

namespace strobo::cli {
namespace {

using manuals::Value;

// The name that --help gives a value says what it is.
Value value_named(const std::string& type) {
  if (type.find('|') != std::string::npos) return Value::kChoice;
  if (type.starts_with("FILE") || type.starts_with("OUT") || type == "SIDES") return Value::kFile;
  if (type == "DIR") return Value::kFolder;
  return type == "COMMAND" ? Value::kCommand : Value::kText;
}

manuals::Argument describe(const CLI::Option& option) {
  manuals::Argument argument{.placeholder = option.get_type_name(),
                             .help = option.get_description(),
                             .is_required = option.get_required(),
                             .repeats = option.get_trigger_on_parse() || option.get_items_expected_max() > 1};
  if (option.get_group() != CLI::OptionDefaults().get_group()) argument.group = option.get_group();
  for (const std::string& name : option.get_snames()) argument.names.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) argument.names.push_back("--" + name);
  if (option.get_items_expected_max() == 0) return argument;

  if (argument.placeholder.empty()) argument.placeholder = option.get_name(true);
  argument.may_lack_value = option.nonpositional() && option.get_items_expected_min() == 0;
  argument.value = value_named(argument.placeholder);
  if (argument.value == Value::kChoice) argument.choices = CLI::detail::split(argument.placeholder, '|');
  if (!option.get_option_text().empty()) {  // See offer_list().
    argument.placeholder = option.get_option_text();
    argument.value = Value::kChoiceList;
  }
  return argument;
}

// What has no group is hidden.
manuals::Command describe(const CLI::App& app) {
  manuals::Command command{.name = app.get_name(), .help = app.get_description()};
  for (const CLI::Option* option : app.get_options()) {
    if (option->get_group().empty()) continue;
    (option->nonpositional() ? command.options : command.positionals).push_back(describe(*option));
  }
  for (const CLI::App* subcommand : app.get_subcommands({})) {
    if (!subcommand->get_group().empty()) command.subcommands.push_back(describe(*subcommand));
  }
  return command;
}

}  // namespace

void add_template_command(CLI::App& app) {
  const auto paths = std::make_shared<std::array<std::string, 2>>();
  CLI::App& command = add_subcommand(app, "_fill-template", "", [&app, paths](const CLI::App& /*given*/) {
    profile::OutputFile out(paths->back());
    out.write(manuals::filled_template(paths->front(), describe(app)));
    out.commit_quickly();
  });
  command.group("");
  command.add_option("TEMPLATE", paths->front())->required();
  command.add_option("OUT", paths->back())->required();
}

}  // namespace strobo::cli
