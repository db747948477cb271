// The arguments of the commands that record, or control a program that does.
#include <algorithm>
#include <memory>

#include "cli/arguments.h"
#include "cli/ctl.h"
#include "cli/manuals/words.h"
#include "cli/ps.h"
#include "cli/reading.h"
#include "cli/record.h"
#include "cli/run.h"
#include "cli/serve.h"
#include "cli/top.h"
#include "session/runtimes.h"

namespace strobo::cli {
namespace {

using format::Mode;
using platform::kSecond;
using recorder::Settings;

constexpr uint64_t kYear = uint64_t{365} * 24 * 3600 * kSecond;

uint64_t within(uint64_t value, uint64_t least, uint64_t most, const std::string& range) {
  if (value < least || value > most) throw std::runtime_error("it must be " + range);
  return value;
}

uint64_t parse_period(const std::string& text) {
  return within(parse_duration_ns(text), 1, kYear, "above 0, and under a year");
}
uint64_t parse_ring_size(const std::string& text) {
  return within(parse_size(text), 256 << 10, 1 << 30, "from 256KB to 1GB");
}

void refuse(const CLI::App& command, std::initializer_list<const char*> options, const std::string& why) {
  for (const std::string option : options) {
    if (is_given(command, option)) throw UsageError(std::string(option).append(" ").append(why));
  }
}

void add_rate(CLI::App& command, Sampling& sampling) {
  add_parsed(
      command, "--rate", "HZ", [&](const std::string& text) { sampling.interval_ns = 1e9 / parse_rate_hz(text); },
      "Samples a second for each running thread, up to 10000 (default: 1000)");
  exclude(
      add_parsed(
          command, "--interval", "TIME",
          [&](const std::string& text) { sampling.interval_ns = within(parse_duration_ns(text), 1, kYear, "above 0"); },
          "The time between samples instead, such as 100us"),
      "--rate");
  add_repeated(
      command, "--threads", "A,B",
      [&](const std::string& text) { std::ranges::copy(parse_list(text), std::back_inserter(sampling.threads)); },
      "Only these threads: parts of names, or 'main'");
}

void add_mode(CLI::App& command, Sampling& sampling, const std::vector<std::string>& modes, const std::string& help) {
  const auto take = [&sampling, modes](const std::string& text) {
    const std::string& mode = modes[parse_choice(text, modes)];
    sampling.mode = mode == "wall"    ? Mode::kWall
                    : mode == "cpu"   ? Mode::kCpu
                    : mode == "trace" ? Mode::kTrace
                                      : Mode::kStates;
  };
  add_parsed(command, "--mode", choices_of(modes), take, help + " (default: wall)");
  if (std::ranges::count(modes, "trace") != 0) {
    add_choice(command, "--clock", sampling.clock, {"wall", "thread-cpu", "dual"}, "For a trace (default: wall)");
  }
}

void check_mode(const CLI::App& command, const Sampling& sampling) {
  if (sampling.mode == Mode::kTrace) {
    refuse(command, {"--rate", "--interval", "--source"}, "is for sampling, and not for --mode trace");
  } else {
    refuse(command, {"--clock"}, "needs --mode trace");
  }
}

CLI::Option* add_features(CLI::App& command, Sampling& sampling, const std::string& help) {
  CLI::Option* option = add_repeated(
      command, "--features", "A,B",
      [&](const std::string& text) { std::ranges::copy(parse_list(text), std::back_inserter(sampling.features)); },
      help);
  add_flag(command, "--precise", sampling.precise, "On Windows, spin to keep an interval below 1 ms; it takes a core");
  return option;
}

void add_extra_features(CLI::App& command, Sampling& sampling) {
  const std::vector<std::string> names = {"allocations", "mainthreadio", "fileio", "memory", "power"};
  offer_list(add_features(command, sampling, "Also record: " + manuals::joined(names, ", ")), names);
}

void add_runtimes(CLI::App& command, std::optional<std::vector<std::string>>& runtimes, const std::string& by_default) {
  CLI::Option* option = add_parsed(
      command, "--runtimes", "A,B", [&](const std::string& text) { runtimes = parse_runtimes(text); },
      "Have these name their scripts' functions: node, java, python, all, none, or auto for the command's own "
      "(default: " +
          by_default + ")");
  std::vector<std::string> names = session::runtime_names();
  names.insert(names.end(), {"all", "none", "auto"});
  offer_list(option, names);
}

void add_folder(CLI::App& command, std::optional<std::string>& folder) {
  const auto take = [&](const std::string& text) {
    if (text.empty()) throw std::runtime_error("it is empty");
    folder = text;
  };
  add_parsed(command, "--dir", "DIR", take, "Where programs listen (default: STROBO_CONTROL_DIR, or /tmp/strobo-UID)");
}

CLI::Option* add_target(CLI::App& command, const std::string& name, Target& target, const std::string& help) {
  add_folder(command, target.folder);
  return add_parsed(
      command, name, name == "PID" ? "" : "PID", [&](const std::string& text) { target.id = parse_program_id(text); },
      help);
}

void check_record(const CLI::App& command, const RecordOptions& options) {
  check_mode(command, options.sampling);
  if (options.sampling.mode != Mode::kTrace) refuse(command, {"--buffer"}, "needs --mode trace");
  if (!options.session.every_ns) {
    refuse(command, {"--keep"}, "needs --every");
  } else if (!is_given(command, "--output")) {
    throw UsageError("--every needs a folder: -o DIR");
  } else {
    refuse(command, {"--ring", "--buffer"}, "cannot go with --every; --keep limits its files");
  }
  if (!options.target.id) return refuse(command, {"--dir"}, "needs --pid");
  refuse(command, {"COMMAND", "--source", "--max-frames", "--wait", "--runtimes"}, "cannot go with --pid");
}

void add_record_output(CLI::App& command, session::Options& run) {
  run.output = kDefaultRecording;
  add_parsed(
      command, "-o,--output", "FILE", [&](const std::string& text) { run.output = text; },
      "Where to write (default: " + run.output + ")");
  add_parsed(
      command, "--buffer", "SIZE",
      [&](const std::string& text) {
        run.trace_size = within(parse_size(text), 64 << 10, 256 << 20, "from 64KB to 256MB");
      },
      "A trace stops when it has filled this (default: 32MB)");
  exclude(add_parsed(
              command, "--ring", "SIZE",
              [&](const std::string& text) {
                run.ring_size = within(parse_size(text), 64 << 10, 1 << 30, "from 64KB to 1GB");
              },
              "Keep only the latest samples, in a file of this size"),
          "--buffer");
  add_parsed(
      command, "--every", "TIME",
      [&](const std::string& text) {
        run.every_ns = within(parse_duration_ns(text), kSecond, kYear, "from 1s to a year");
      },
      "Begin a new file so often, in the folder that -o names");
  add_parsed(
      command, "--keep", "SIZE",
      [&](const std::string& text) {
        run.keep_bytes = within(parse_size(text), 64 << 10, uint64_t{1} << 50, "at least 64KB");
      },
      "Remove the oldest of those files, to stay within this (default: 1GB)");
}

void add_run_command(CLI::App& app) {
  const auto options = std::make_shared<RunOptions>();
  CLI::App& command = add_subcommand(
      app, "run", "Run a command that can be asked for profiles later", [options](const CLI::App& given) {
        if (!options->ring_size)
          refuse(given, {"--rate", "--interval", "--mode", "--threads", "--features"}, "needs --ring");
        run_run(*options);
      });
  add_command_words(command, options->command);
  add_folder(command, options->folder);
  add_parsed(
      command, "--ring", "SIZE",
      [&size = options->ring_size](const std::string& text) { size = parse_ring_size(text); },
      "Be a flight recorder: keep the latest samples in so much memory, in each process");
  add_rate(command, options->sampling);
  add_mode(command, options->sampling, {"wall", "cpu"}, "Sample with or without waiting threads");
  add_extra_features(command, options->sampling);
  add_runtimes(command, options->runtimes, "none");
}

void check_ctl(const CLI::App& command, const CtlOptions& options) {
  using Action = CtlOptions::Action;
  if (options.action != Action::kStart) {
    refuse(command, {"--rate", "--interval", "--mode", "--clock", "--buffer", "--threads", "--features"},
           "is only for start");
  }
  if (options.action != Action::kSave) refuse(command, {"--last", "--output", "--symbol-dir"}, "is only for save");
  if (options.action != Action::kStatus && options.action != Action::kFeatures)
    refuse(command, {"--json"}, "is only for status and features");
  check_mode(command, options.sampling);
}

void add_ctl_command(CLI::App& app) {
  const auto shared = std::make_shared<CtlOptions>();
  CtlOptions& options = *shared;
  CLI::App& command =
      add_subcommand(app, "ctl", "Start, stop and save profiles in a running program", [shared](const CLI::App& given) {
        check_ctl(given, *shared);
        run_ctl(*shared);
      });
  require(add_target(command, "PID", options.target, "The program, as strobo ps lists it"));
  require(add_choice(command, "ACTION", options.action,
                     {"features", "status", "start", "stop", "pause", "resume", "save"}, ""));
  add_mode(command, options.sampling, {"wall", "cpu", "states", "trace"}, "For start: sample, or trace every call");
  add_rate(command, options.sampling);
  add_parsed(
      command, "--buffer", "SIZE", [&](const std::string& text) { options.buffer_size = parse_ring_size(text); },
      "The latest samples are kept in so much memory, and a trace stops when it has filled it (default: 16MB)");
  add_features(command, options.sampling, "Turn these on, or with -NAME off; the action 'features' lists them");
  add_parsed(
      command, "--last", "TIME", [&](const std::string& text) { options.last_ns = parse_period(text); },
      "For save: only so much of the end");
  add_parsed(
      command, "-o,--output", "FILE", [&](const std::string& text) { options.output = text; },
      "For save (default: " + options.output + ")");
  add_symbol_dirs(command, options.symbol_dirs);
  add_flag(command, "--json", options.json, "Print JSON");
}

void add_ps_command(CLI::App& app) {
  const auto options = std::make_shared<PsOptions>();
  CLI::App& command = add_subcommand(app, "ps", "List the programs that can be asked for profiles",
                                     [options](const CLI::App& /*given*/) { run_ps(*options); });
  add_folder(command, options->folder);
  add_flag(command, "--json", options->json, "Print JSON");
}

void add_top_command(CLI::App& app) {
  const auto shared = std::make_shared<TopOptions>();
  TopOptions& options = *shared;
  CLI::App& command = add_subcommand(app, "top", "Show a running program's hottest functions and threads",
                                     [shared](const CLI::App& /*given*/) { run_top(*shared); });
  require(add_target(command, "PID", options.target, "The program, as strobo ps lists it"));
  add_rate(command, options.sampling);
  add_parsed(
      command, "--window", "TIME",
      [&](const std::string& text) {
        options.window_ns = within(parse_duration_ns(text), kSecond, 60 * kSecond, "from 1s to 60s");
      },
      "How far back each view reaches (default: 5s)");
  add_parsed(
      command, "--count", "N",
      [&](const std::string& text) { options.count = within(parse_count(text), 1, UINT64_MAX, "above 0"); },
      "End after so many views, one a second");
  add_symbol_dirs(command, options.symbol_dirs);
}

void add_serve_command(CLI::App& app) {
  const auto shared = std::make_shared<ServeOptions>();
  ServeOptions& options = *shared;
  CLI::App& command = add_subcommand(app, "serve", "Serve a control page, and profiles for collectors",
                                     [shared](const CLI::App& /*given*/) { run_serve(*shared); });
  add_target(command, "PID", options.target, "Only this program");
  add_parsed(
      command, "--listen", "[HOST:]PORT", [&](const std::string& text) { options.address = parse_address(text); },
      "Where to listen; port 0 takes any that is free (default: 127.0.0.1:6070)");
  add_flag(command, "--allow-remote", options.allow_remote, "Let --listen go beyond loopback; it needs --token-file");
  add_parsed(
      command, "--token-file", "FILE", [&](const std::string& text) { options.token = read_token(text); },
      "Take the bearer token from this file, and make up none");
  add_symbol_dirs(command, options.symbol_dirs);
}

}  // namespace

void add_record_command(CLI::App& app, int& status) {
  const auto shared = std::make_shared<RecordOptions>();
  RecordOptions& options = *shared;
  session::Options& run = options.session;
  CLI::App& command = add_subcommand(app, "record", "Record where a command's or a running program's time goes",
                                     [shared, &status](const CLI::App& given) {
                                       check_record(given, *shared);
                                       status = run_record(*shared);
                                     });
  add_command_words(command, run.command);
  add_target(command, "--pid", options.target, "Record this running program and its children, and no command");
  add_record_output(command, run);
  add_rate(command, options.sampling);
  add_mode(command, options.sampling, {"wall", "cpu", "trace"},
           "Sample with or without waiting threads, or trace every call");
  add_extra_features(command, options.sampling);
  add_runtimes(command, run.runtimes, "auto");
  add_choice(command, "--source", run.settings.source, {"auto", "perf", "cputimer", "thread"},
             "What interrupts a thread; 'thread' can cause EINTR (default: auto)");
  add_parsed(
      command, "--duration", "TIME", [&](const std::string& text) { run.duration_ns = parse_period(text); },
      "Stop recording after this time; the command runs on");
  add_parsed(
      command, "--max-frames", "N",
      [&](const std::string& text) {
        run.settings.max_frames =
            within(parse_count(text), Settings::kFewestFrames, Settings::kMostFrames, "from 16 to 12000");
      },
      "Keep both ends of a stack that is deeper (default: 4096)");
  add_choice(command, "--wait", run.wait, {"none", "busy", "all"},
             "Which processes to go on recording after the command ends (default: busy)");
  add_symbol_dirs(command, options.symbol_dirs);
  add_flag(command, "--no-status", options.no_status, "Show no live status line");
}

void add_control_commands(CLI::App& app) {
  add_run_command(app);
  add_ps_command(app);
  add_ctl_command(app);
  add_top_command(app);
  add_serve_command(app);
}

}  // namespace strobo::cli
