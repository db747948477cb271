#include "cli/ctl.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/ps.h"
#include "cli/summary.h"
#include "cli/terminal.h"
#include "cli/text.h"
#include "cli/units.h"
#include "profile/statistics.h"
#include "remote/module_files.h"
#include "session/live_file.h"

namespace strobo::cli {
namespace {

namespace control = format::control;
using remote::Action;

std::string fact(std::string_view label, const std::string& value) {
  return value.empty() ? "" : Style::of(stdout).bold(fmt::format("{:14}", label)) + printable(value) + '\n';
}

std::string listed(std::string_view names) { return fmt::format("{}", fmt::join(remote::split_names(names), ", ")); }

void show_features(remote::Connection& connection, bool as_json) {
  const remote::Reply reply = connection.call({Action::kFeatures});
  const auto has = reply.record<control::Features>();
  if (!as_json) {
    return print_result(fact("Supports", listed(has.abilities)) + fact("Features", listed(has.features)) +
                        fact("Its own", listed(has.own_features)));
  }
  JsonWriter json;
  json.values("supports", remote::split_names(has.abilities));
  json.values("features", remote::split_names(has.features));
  json.values("own_features", remote::split_names(has.own_features));
  print_result(json.finish());
}

std::string describe_profile(const control::Status& status) {
  const bool traces = status.mode == format::Mode::kTrace;
  const std::string pace = traces ? fmt::format("{} clock", profile::clock_name(status.clock))
                                  : "every " + format_duration(status.interval_ns);
  const std::string held = format_duration(status.held_ns);
  return fact("Mode", fmt::format("{}, {}", profile::mode_name(status.mode), pace)) +
         fact("Threads", status.threads.empty() ? "all" : listed(status.threads)) +
         fact("Features", listed(status.features)) +
         fact("Buffer", format_size(status.buffer_bytes) + (!status.is_full ? ", holding all " + held
                                                            : traces        ? ", full: the trace has stopped"
                                                                            : ", holding the last " + held));
}

void show_status(const remote::Program& program, bool as_json) {
  if (as_json) {
    JsonWriter json;
    write_program(json, program);
    return print_result(json.finish());
  }
  const control::Status status = program.status();
  print_result(fact("Process", fmt::format("{}, of {}, with Strobo {}", program.id, program.user, status.release)) +
               fact("Command", command_line(status.command)) + fact("State", std::string(remote::phase_name(status))) +
               (status.has_recording ? describe_profile(status) : "") +
               fact("Streaming", status.streams == 0 ? "" : "to " + format_count(status.streams, "caller", "callers")));
}

void save(remote::Connection& connection, const CtlOptions& options) {
  if (options.output == "-") throw UsageError("-o must name a file");
  session::LiveFile file(options.output, std::nullopt);
  const remote::Reply reply = connection.call({.action = Action::kSave, .last_ns = options.last_ns});
  file.append(reply.payload);
  file.publish();
  file.close(false);
  if (file.is_stream()) return;
  remote::ModuleFiles modules;
  modules.fetch_for(reply.payload, connection);
  finish_recording(options.output, options.symbol_dirs, {.held_files = remote::paths_of(modules.files())});
}

void start(remote::Connection& connection, const remote::Program& program, const CtlOptions& options) {
  remote::Settings settings = options.sampling.settings();
  settings.buffer_bytes = options.buffer_size;
  connection.call(settings.request(Action::kStart));
  say(fmt::format("started. Next: strobo ctl {} save{}", program.id,
                  options.target.folder ? " --dir " + path_argument(*options.target.folder) : ""));
}

}  // namespace

void run_ctl(const CtlOptions& options) {
  using Asked = CtlOptions::Action;
  const remote::Program program = options.target.find();
  if (options.action == Asked::kStatus) return show_status(program, options.json);
  remote::Connection connection = program.connect();
  if (options.action == Asked::kFeatures) return show_features(connection, options.json);
  if (options.action == Asked::kStart) return start(connection, program, options);
  if (options.action == Asked::kSave) return save(connection, options);
  connection.call({options.action == Asked::kStop    ? Action::kStop
                   : options.action == Asked::kPause ? Action::kPause
                                                     : Action::kResume});
}

}  // namespace strobo::cli
