#include "cli/ps.h"

#include <fmt/core.h>

#include "cli/table.h"
#include "cli/text.h"
#include "profile/statistics.h"

namespace strobo::cli {

void write_program(JsonWriter& json, const remote::Program& program) {
  json.field("id", program.id);
  json.field("pid", program.pid);
  json.field("user", program.user);
  if (!program.trouble.empty()) return json.field("trouble", program.trouble);
  const format::control::Status status = program.status();
  json.values("command", split_arguments(status.command));
  json.field("release", status.release);
  json.field("state", remote::phase_name(status));
  json.field("streams", status.streams);
  if (!status.has_recording) return;
  json.object("profile", [&] {
    json.field("mode", profile::mode_name(status.mode));
    json.field("clock", profile::clock_name(status.clock));
    json.field("interval_ns", status.interval_ns);
    json.field("buffer_bytes", status.buffer_bytes);
    json.values("threads", remote::split_names(status.threads));
    json.values("features", remote::split_names(status.features));
    json.field("held_ns", status.held_ns);
    json.field("full", status.is_full);
  });
}

void run_ps(const PsOptions& options) {
  const remote::Folders folders = remote::folders_for(options.folder);
  const std::vector<remote::Program> programs = remote::list_programs(folders);
  if (options.json) {
    JsonWriter json;
    json.objects("programs", programs, [&](const remote::Program& program) { write_program(json, program); });
    return print_result(json.finish());
  }
  if (programs.empty()) return say("no program listens. " + remote::how_to_opt_in(folders));
  Table table({{"PID"},
               {"User", Table::Kind::kText},
               {"State", Table::Kind::kText},
               {"Streams"},
               {"Command", Table::Kind::kText}});
  for (const remote::Program& program : programs) {
    if (!program.trouble.empty()) {
      table.add_row({program.id, program.user, "unknown", "", fmt::format("({})", program.trouble)});
      continue;
    }
    const format::control::Status status = program.status();
    table.add_row({program.id, program.user, std::string(remote::phase_name(status)), std::to_string(status.streams),
                   command_line(status.command)});
  }
  print_result(table.render(Style::of(stdout)));
}

}  // namespace strobo::cli
