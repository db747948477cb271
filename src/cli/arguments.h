// For declaring a command's arguments. CLI11 is slow to compile, so main.cpp defines these.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cli/units.h"

namespace CLI {  // NOLINT(readability-identifier-naming): the library's.
class App;
class Option;
}  // namespace CLI

namespace strobo::cli {

// It gets the text as typed. Its complaint comes out after the option's name.
using Take = std::function<void(const std::string&)>;

CLI::App& add_subcommand(CLI::App& app, const std::string& name, const std::string& help,
                         std::function<void(const CLI::App&)> run);

CLI::Option* add_parsed(CLI::App& command, const std::string& name, const std::string& type, const Take& take,
                        const std::string& help);

// It may be given several times, with one value each, so that it never swallows the file's name.
CLI::Option* add_repeated(CLI::App& command, const std::string& name, const std::string& type, const Take& take,
                          const std::string& help);

void add_flag(CLI::App& command, const std::string& name, bool& value, const std::string& help);
void add_symbol_dirs(CLI::App& command, std::vector<std::string>& folders);
void add_command_words(CLI::App& command, std::vector<std::string>& words);
void require(CLI::Option* option);
void exclude(CLI::Option* option, const std::string& other);

// Shells complete these between commas. The help is not changed.
void offer_list(CLI::Option* option, const std::vector<std::string>& words);

bool is_given(const CLI::App& command, const std::string& option);

// "wall|cpu".
std::string choices_of(const std::vector<std::string>& words);

// `words` are in the order of the enumeration.
template <typename Enum>
CLI::Option* add_choice(CLI::App& command, const std::string& name, Enum& value, const std::vector<std::string>& words,
                        const std::string& help) {
  const auto take = [&value, words](const std::string& text) { value = static_cast<Enum>(parse_choice(text, words)); };
  return add_parsed(command, name, choices_of(words), take, help);
}

// From recording_arguments.cpp.
void add_record_command(CLI::App& app, int& status);
void add_control_commands(CLI::App& app);

}  // namespace strobo::cli
