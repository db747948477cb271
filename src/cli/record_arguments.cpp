#include <CLI/CLI.hpp>

#include "cli/commands.h"
#include "cli/doctor.h"
#include "cli/reading.h"
#include "cli/record.h"
#include "cli/units.h"

namespace strobo::cli {
namespace {
// `take` gets the text as typed. Its complaint comes out after the option's name.
CLI::Option* add_parsed(CLI::App& command, const std::string& name, const std::string& type,
                        const std::function<void(const std::string&)>& take, const std::string& help) {
  const auto checked = [name, take](const std::string& text) {
    try {
      take(text);
    } catch (const std::runtime_error& error) {
      throw CLI::ValidationError(name.substr(name.rfind(',') + 1), error.what());
    }
  };
  return command.add_option_function<std::string>(name, checked, help)->type_name(type);
}

// `words` are in the order of the enumeration.
template <typename Enum>
CLI::Option* add_choice(CLI::App& command, const std::string& name, Enum& value, const std::vector<std::string>& words,
                        const std::string& help) {
  const auto take = [&value, words](const std::string& text) { value = static_cast<Enum>(parse_choice(text, words)); };
  return add_parsed(command, name, CLI::detail::join(words, "|"), take, help);
}

// It may be given several times, with one value each, so that it never swallows the file's name.
CLI::Option* add_repeated(CLI::App& command, const std::string& name, const std::string& type,
                          const std::function<void(const std::string&)>& take, const std::string& help) {
  return add_parsed(command, name, type, take, help)->trigger_on_parse();
}

uint64_t within(uint64_t value, uint64_t least, uint64_t most, const std::string& range) {
  if (value < least || value > most) throw std::runtime_error("it must be " + range);
  return value;
}

}  // namespace

void add_record_command(CLI::App& app) {
  using recorder::Settings;
  constexpr uint64_t kYear = uint64_t{365} * 24 * 3600 * platform::kSecond;
  const auto shared = std::make_shared<RecordOptions>();
  RecordOptions& options = *shared;
  session::Options& run = options.session;
  CLI::App& command = *app.add_subcommand("record", "Run a command and record where its time goes");
  command.callback([shared] { run_record(*shared); })->positionals_at_end();
  command.add_option("COMMAND", run.command, "The command and its arguments, after --")->type_name("");
  run.output = kDefaultRecording;
  command.add_option("-o,--output", run.output, "Where to write (default: " + run.output + ")")->type_name("FILE");
  CLI::Option* rate = add_parsed(
      command, "--rate", "HZ", [&](const std::string& text) { options.interval_ns = 1e9 / parse_rate_hz(text); },
      "Samples a second for each running thread, up to 10000 (default: 1000)");
  add_parsed(
      command, "--interval", "TIME",
      [&](const std::string& text) { options.interval_ns = within(parse_duration_ns(text), 1, kYear, "above 0"); },
      "The time between samples instead, such as 100us")
      ->excludes(rate);
  add_choice(command, "--mode", run.settings.mode, {"wall", "cpu"}, "With or without waiting threads (default: wall)");
  add_choice(command, "--source", run.settings.source, {"auto", "perf", "cputimer", "thread"},
             "What interrupts a thread; 'thread' can cause EINTR (default: auto)");
  add_parsed(
      command, "--duration", "TIME",
      [&](const std::string& text) {
        run.duration_ns = within(parse_duration_ns(text), 1, kYear, "above 0, and under a year");
      },
      "Stop recording after this time; the command runs on");
  add_repeated(
      command, "--threads", "A,B",
      [&](const std::string& text) { std::ranges::copy(parse_list(text), std::back_inserter(options.threads)); },
      "Only these threads: parts of names, or 'main'");
  add_parsed(
      command, "--ring", "SIZE",
      [&](const std::string& text) { run.ring_size = within(parse_size(text), 64 << 10, 1 << 30, "from 64KB to 1GB"); },
      "Keep only the latest samples, in a file of this size");
  add_parsed(
      command, "--max-frames", "N",
      [&](const std::string& text) {
        run.settings.max_frames =
            within(parse_count(text), Settings::kFewestFrames, Settings::kMostFrames, "from 16 to 12000");
      },
      "Keep both ends of a stack that is deeper (default: 4096)");
  add_choice(command, "--wait", run.wait, {"none", "busy", "all"},
             "Which processes to go on recording after the command ends (default: busy)");
  add_repeated(
      command, "--symbol-dir", "DIR",
      [&](const std::string& text) { options.symbol_dirs.push_back(parse_folder(text)); },
      "Also look under DIR for debug files; repeatable");
  command.add_flag("--no-status", options.no_status, "Show no live status line");
}

void add_doctor_command(CLI::App& app) {
  app.add_subcommand("doctor", "Show what this machine allows, and how to get more")->callback(run_doctor);
}

}  // namespace strobo::cli
