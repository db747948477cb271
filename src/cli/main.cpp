// With describe.cpp, all that uses CLI11: what arguments.h declares, and the commands that read recordings.
#include <CLI/CLI.hpp>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <new>
#include <sstream>

#include "cli/arguments.h"
#include "cli/closed_pipes.h"
#include "cli/describe.h"
#include "cli/diff.h"
#include "cli/doctor.h"
#include "cli/export.h"
#include "cli/info.h"
#include "cli/merge.h"
#include "cli/report.h"
#include "cli/symbolize.h"
#include "cli/terminal.h"
#include "cli/text.h"
#include "cli/units.h"
#include "cli/view.h"
#include "export/export.h"
#include "session/session.h"

namespace strobo::cli {

CLI::App& add_subcommand(CLI::App& app, const std::string& name, const std::string& help,
                         std::function<void(const CLI::App&)> run) {
  CLI::App& command = *app.add_subcommand(name, help);
  return *command.callback([&command, run = std::move(run)] { run(command); });
}

CLI::Option* add_parsed(CLI::App& command, const std::string& name, const std::string& type, const Take& take,
                        const std::string& help) {
  const auto checked = [name, take](const std::string& text) {
    try {
      take(text);
    } catch (const std::runtime_error& error) {
      throw CLI::ValidationError(name.substr(name.rfind(',') + 1), error.what());
    }
  };
  return command.add_option_function<std::string>(name, checked, help)->type_name(type);
}

CLI::Option* add_repeated(CLI::App& command, const std::string& name, const std::string& type, const Take& take,
                          const std::string& help) {
  return add_parsed(command, name, type, take, help)->trigger_on_parse();
}

void add_flag(CLI::App& command, const std::string& name, bool& value, const std::string& help) {
  command.add_flag(name, value, help);
}

void add_symbol_dirs(CLI::App& command, std::vector<std::string>& folders) {
  add_repeated(
      command, "--symbol-dir", "DIR", [&](const std::string& text) { folders.push_back(parse_folder(text)); },
      "Also look under DIR for binaries and debug files; repeatable");
}

void add_command_words(CLI::App& command, std::vector<std::string>& words) {
  command.positionals_at_end()->add_option("COMMAND", words, "The command and its arguments, after --")->type_name("");
}

void require(CLI::Option* option) { option->required(); }
void exclude(CLI::Option* option, const std::string& other) { option->excludes(other); }

void offer_list(CLI::Option* option, const std::vector<std::string>& words) {
  option->option_text(option->get_type_name())->type_name(choices_of(words));
}

bool is_given(const CLI::App& command, const std::string& option) {
  const CLI::Option* found = command.get_option_no_throw(option);
  return found != nullptr && found->count() != 0;
}

std::string choices_of(const std::vector<std::string>& words) { return CLI::detail::join(words, "|"); }

namespace {

constexpr int kUsageError = 2;

CLI::Option* add_name(CLI::App& command, const std::string& name, const std::string& type,
                      std::optional<std::string>& value, const std::string& help) {
  return add_parsed(command, name, type, [&value](const std::string& text) { value = parse_name(text); }, help);
}

CLI::Option* add_names(CLI::App& command, const std::string& name, const std::string& type,
                       std::vector<std::string>& values, const std::string& help) {
  return add_repeated(
      command, name, type, [&values](const std::string& text) { values.push_back(parse_name(text)); },
      help + "; repeatable");
}

void add_input(CLI::App& command, Input& input) {
  command.add_option("FILE", input.path, std::string("The recording (default: ") + kDefaultRecording + ")")
      ->type_name("");
  add_symbol_dirs(command, input.symbol_dirs);
}

void add_limit(CLI::App& command, std::optional<size_t>& limit) {
  add_parsed(
      command, "-n,--limit", "N", [&](const std::string& text) { limit = parse_count(text); },
      "Rows in each table, or 0 for all (default: 20; all in JSON)");
}

void add_selection(CLI::App& command, Selection& selection) {
  profile::Filter& filter = selection.filter;
  const auto add_threads = [&](const std::string& text) {
    for (const std::string& word : parse_list(text)) filter.threads.push_back(word);
  };

  for (CLI::Option* option : {
           add_name(command, "--metric", "cpu|wall|samples", selection.metric,
                    "Time running; time running or waiting; a count; or another that the file has, such as calls, "
                    "allocated or live"),
           add_repeated(command, "--threads", "A,B", add_threads, "Only these threads: parts of names, ids, or 'main'"),
           add_parsed(
               command, "--from", "TIME", [&](const std::string& text) { filter.from_ns = parse_duration_ns(text); },
               "Only after this time from the start, such as 1.5s"),
           add_parsed(
               command, "--to", "TIME", [&](const std::string& text) { filter.to_ns = parse_duration_ns(text); },
               "Only up to this time from the start"),
           add_names(command, "--focus", "FUNCTION", filter.focus, "Only stacks that have this function"),
           add_names(command, "--ignore", "FUNCTION", filter.ignore, "No stacks that have this function"),
           add_names(command, "--tag", "KEY[=VALUE]", filter.tags, "Only samples that have this tag"),
           add_names(command, "--state", "NAME", filter.states, "Only samples in this state of the program"),
           add_names(command, "--span", "NAME", filter.spans,
                     "Only samples inside spans or tasks of this name, or 'frame'"),
       }) {
    option->group("Choosing what counts");
  }
}

// `settle` is for what cannot be decided until all the arguments have been read.
template <typename Options>
std::pair<CLI::App&, Options&> add_command(CLI::App& app, const std::string& name, const std::string& help,
                                           void (*run)(const Options&),
                                           void (*settle)(const CLI::App&, Options&) = nullptr) {
  const auto options = std::make_shared<Options>();
  CLI::App& command = *app.add_subcommand(name, help);
  command.callback([&command, options, run, settle] {
    if (settle != nullptr) settle(command, *options);
    run(*options);
  });
  add_input(command, options->input);
  return {command, *options};
}

void add_doctor_command(CLI::App& app) {
  app.add_subcommand("doctor", "Show what this machine allows, and how to get more")->callback(run_doctor);
}

// In `report --markers server.strobo`, the word that --markers took is the recording.
void settle_marker_name(const CLI::App& command, ReportOptions& options) {
  options.markers = command.count("--markers") != 0;
  if (!options.marker_name) return;
  const std::string& word = *options.marker_name;
  std::error_code absent;
  const bool is_file = word.ends_with(".strobo") ||
                       (std::filesystem::exists(word, absent) && !std::filesystem::is_directory(word, absent));
  const bool is_input = is_file && command.count("FILE") == 0;
  if (is_input) options.input.path = word;
  if (is_input || word.empty()) options.marker_name.reset();
}

void add_report_command(CLI::App& app) {
  const auto added = add_command(app, "report", "Show where a recording's time went", run_report, settle_marker_name);
  CLI::App& command = added.first;
  ReportOptions& options = added.second;
  command.add_flag("--tree", options.tree, "Show the call tree");
  add_name(command, "--callers", "FUNCTION", options.callers, "Show what calls this function, and what it calls");
  add_name(command, "--lines", "FUNCTION", options.lines, "Show this function's source, with the cost of each line");
  add_name(command, "--group-by", "KEY", options.group_by,
           "Show the time for each value of this tag, or by state, thread or process");
  add_name(command, "--spans", "NAME", options.spans, "Show the slowest spans of this name, and what made them slow");
  command.add_flag("--frames", options.frames, "The same for frames");
  add_parsed(
      command, "--markers", "[NAME]", [&](const std::string& text) { options.marker_name = text; },
      "List all markers, or those of this name, with their fields and stacks")
      ->expected(0, 1);
  add_repeated(
      command, "--source-dir", "DIR",
      [&](const std::string& text) { options.source_dirs.push_back(parse_folder(text)); },
      "Look under DIR for the source that --lines shows; repeatable");
  add_choice(command, "--sort", options.order, {"self", "total"}, "The order of functions (default: self)");
  add_limit(command, options.limit);
  add_parsed(
      command, "--min-percent", "P", [&](const std::string& text) { options.min_percent = parse_percent(text); },
      "Leave smaller branches out of the tree (default: 0.5)");
  command.add_flag("--json", options.json, "Print JSON");
  add_selection(command, options.selection);
}

void add_page_options(CLI::App& command, exports::Options& options) {
  add_repeated(
      command, "--source-dir", "DIR",
      [&](const std::string& text) { options.source_dirs.push_back(parse_folder(text)); },
      "Look under DIR for the source that the page shows; repeatable");
  command.add_flag_callback("--no-source", [&] { options.with_source = false; }, "Put no source code in the page");
}

void add_export_command(CLI::App& app) {
  const auto [command, options] = add_command(app, "export", "Write a recording for another tool", run_export);
  const auto set_format = [&format = options.format](const std::string& text) {
    format = exports::format_names()[parse_choice(text, exports::format_names())];
  };
  add_parsed(command, "-f,--format", CLI::detail::join(exports::format_names(), "|"), set_format,
             "The format to write (default: by the extension of OUT)");
  const auto set_clock = [&clock = options.details.clock](const std::string& text) {
    clock = static_cast<exports::Clock>(parse_choice(text, exports::clock_names()));
  };
  add_parsed(command, "--clock", CLI::detail::join(exports::clock_names(), "|"), set_clock, "For art (default: dual)");
  add_page_options(command, options.details);
  command.add_option("-o,--output", options.output, "Where to write (default: standard output)")->type_name("OUT");
  add_selection(command, options.selection);
}

void add_view_command(CLI::App& app) {
  const auto [command, options] = add_command(app, "view", "Open a recording in the browser", run_view);
  command.add_option("-o,--output", options.output, "Where to write the page (default: in your cache)")
      ->type_name("OUT");
  command.add_flag("--no-open", options.no_open, "Only write the page, and print its path");
  add_page_options(command, options.details);
  add_selection(command, options.selection);
}

void add_diff_command(CLI::App& app, int& status) {
  const auto shared = std::make_shared<DiffOptions>();
  DiffOptions& options = *shared;
  CLI::App& command = *app.add_subcommand("diff", "Show what changed between recordings, beyond the noise");
  command.callback([shared, &status] { status = run_diff(*shared); });
  command.add_option("SIDES", options.pair, "BEFORE and AFTER: each a file, or a folder of runs")->type_name("");
  command.add_option("--before", options.before, "The runs before, instead")->type_name("FILE");
  command.add_option("--after", options.after, "The runs after")->type_name("FILE");
  add_parsed(
      command, "--fail-above", "P%", [&](const std::string& text) { options.fail_above = parse_percent(text); },
      "Exit with status 3 if, beyond doubt, the cost grew by more than this");
  command.add_option("-o,--output", options.page, "Also write a page with a differential flame graph")
      ->type_name("OUT.html");
  add_choice(command, "--sort", options.order, {"self", "total"}, "Which cost to compare (default: self)");
  command.add_flag("--all", options.all, "Also list the functions that did not change");
  add_limit(command, options.limit);
  command.add_flag("--json", options.json, "Print JSON");
  add_symbol_dirs(command, options.symbol_dirs);
  add_selection(command, options.selection);
}

void add_merge_command(CLI::App& app) {
  const auto options = std::make_shared<MergeOptions>();
  CLI::App& command = *app.add_subcommand("merge", "Join recordings into one");
  command.callback([options] { run_merge(*options); });
  command.add_option("FILES", options->paths, "Recordings, or folders of them")->type_name("")->required();
  command.add_option("-o,--output", options->output, "Where to write")->type_name("OUT")->required();
  add_symbol_dirs(command, options->symbol_dirs);
}

void add_info_command(CLI::App& app) {
  const auto [command, options] = add_command(app, "info", "Show how a recording was made and how it went", run_info);
  command.add_flag("--json", options.json, "Print JSON");
}

void add_symbolize_command(CLI::App& app) {
  const auto [command, options] = add_command(app, "symbolize", "Add names to a recording", run_symbolize);
  command.add_option("-o,--output", options.output, "Write a named copy, and leave FILE as it is")->type_name("OUT");
}

int explain_usage(const CLI::App& app, const CLI::ParseError& error) {
  if (error.get_exit_code() == 0) {
    std::ostringstream help_or_version;
    app.exit(error, help_or_version);
    print_result(help_or_version.str());
    return 0;
  }
  if (!app.get_subcommands().empty()) {
    say(error.what());
    say("For the options: strobo " + app.get_subcommands().front()->get_name() + " --help");
    return kUsageError;
  }
  if (!app.remaining().empty()) say("'" + app.remaining().front() + "' is not a command");
  std::fputs(app.help().c_str(), stderr);
  return kUsageError;
}

int run(int argc, char** argv) {
  CLI::App app("A sampling profiler that lives inside the program it measures.", "strobo");
  app.allow_windows_style_options(false);  // A path may begin with a slash there too.
  app.set_version_flag("--version", "strobo " STROBO_VERSION);
  app.require_subcommand(1);
  int status = 0;
  add_record_command(app, status);
  add_report_command(app);
  add_view_command(app);
  add_export_command(app);
  add_diff_command(app, status);
  add_merge_command(app);
  add_info_command(app);
  add_symbolize_command(app);
  add_control_commands(app);
  add_doctor_command(app);
  add_template_command(app);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return explain_usage(app, error);
  } catch (const UsageError& error) {
    return explain_usage(app, CLI::ValidationError(error.what()));
  }
  return status;
}

}  // namespace
}  // namespace strobo::cli

int main(int argc, char** argv) try {
  strobo::cli::outlive_closed_pipes();
  return strobo::cli::run(argc, argv);
} catch (const strobo::session::CommandError& error) {
  strobo::cli::say(error.what());
  return error.exit_status();
} catch (const std::bad_alloc&) {
  std::fputs("strobo: out of memory\n", stderr);
  return 1;
} catch (const std::exception& error) {
  strobo::cli::end_if_output_is_closed(error);
  strobo::cli::write_to(stderr, "strobo: " + strobo::cli::printable_lines(error.what()) + '\n');
  return 1;
}
