#include "cli/summary.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "cli/hints.h"
#include "cli/reading.h"
#include "cli/table.h"
#include "cli/text.h"
#include "cli/units.h"
#include "profile/caveats.h"
#include "profile/tables.h"
#include "symbols/generated_code.h"

namespace strobo::cli {
namespace {

using profile::Metric;

// A program that hardly ran has its story in where it waited.
Metric telling_metric(const profile::Recording& recording, const profile::Statistics& statistics) {
  if (recording.is_trace()) return recording.default_metric;
  const bool mostly_waited = statistics.cpu_ns < recording.duration_ns() / 20;
  return mostly_waited && statistics.wall_ns > statistics.cpu_ns ? Metric::kWall : Metric::kCpu;
}

std::string hottest_functions(const profile::Profile& profile) {
  constexpr size_t kShown = 5;
  constexpr size_t kWidestLog = 160;
  const std::vector<profile::FunctionCost> costs = function_costs(profile);
  const uint64_t total = profile.total();
  if (total == 0) return "";
  Table table({{profile.metric() == Metric::kCpu ? "CPU" : "Wall"},
               {""},
               {"Module", Table::Kind::kText},
               {"Function", Table::Kind::kFunction}});
  for (const profile::FunctionCost& cost : std::span(costs).first(std::min(costs.size(), kShown))) {
    if (cost.self == 0) break;
    const profile::Function& function = profile.functions()[cost.function];
    table.add_row({format_share(cost.self, total), format_duration(cost.self), std::string(function.module),
                   std::string(function.name)});
  }
  Style style = Style::of(stderr);
  style.width = std::min(style.width, kWidestLog);
  return table.render(style);
}

void print_summary(const profile::Recording& recording, const std::string& path) {
  const profile::Statistics statistics = profile::statistics_of(recording);
  const profile::Profile profile(recording, telling_metric(recording, statistics));
  say(fmt::format("Recorded {} in {}: {} of {} time in {}{}.",
                  recording.is_trace() ? format_count(statistics.calls, "call", "calls")
                                       : format_count(statistics.samples, "sample", "samples"),
                  format_duration(recording.duration_ns()),
                  format_duration(recording.has_cpu_time() ? statistics.cpu_ns : statistics.wall_ns),
                  recording.has_cpu_time() ? "CPU" : "wall", format_count(statistics.threads, "thread", "threads"),
                  statistics.processes > 1 ? fmt::format(" of {} processes", format_count(statistics.processes)) : ""));
  write_to(stderr, hottest_functions(profile));
  for (const std::string& caveat : caveats_of(recording, statistics)) say(caveat);
  if (!recording.is_trace() && statistics.samples == 0 && statistics.threads != 0 && profile.metric() == Metric::kCpu) {
    say(recording.session.by_library || recording.session.joins_late
            ? "The program ran too little for a sample, or the profiler was paused: record for longer, or raise --rate."
            : "The command ran too briefly for a sample: give it more work, or raise --rate.");
  }
  if (const auto hint = missing_names_hint(profile, path)) say(*hint);
  say(fmt::format("Next: strobo report {}{}", path_argument(path),
                  profile.metric() != recording.default_metric ? " --metric wall" : ""));
}

}  // namespace

void store_names(const std::string& path, const std::vector<std::string>& symbol_dirs, const session::Saved& saved) {
  const symbols::Options options{.symbol_dirs = symbol_dirs, .held_files = saved.held_files};
  profile::RecordingFile file(path);
  if (const std::string code = symbols::find_generated_code(file.recording(), saved.code_files, options); !code.empty())
    file.add(code);
  symbols::add_names(file.recording(), options);
  file.save(path);
}

bool finish_recording(const std::string& path, const std::vector<std::string>& symbol_dirs,
                      const session::Saved& saved) try {
  profile::RecordingFile file(path);
  const bool has_generated_code = find_generated_code(file, symbol_dirs, saved.code_files);
  find_names(file.recording(), symbol_dirs, saved.held_files);
  bool is_stored = false;
  try {
    file.save(path);
    is_stored = true;
  } catch (const std::runtime_error& error) {
    say(fmt::format("The names were not stored ({}). To store them later: strobo symbolize {}", error.what(),
                    path_argument(path)));
  }
  print_summary(file.recording(), path);
  return is_stored &&
         (has_generated_code || std::ranges::none_of(file.recording().locations, &profile::Location::is_unknown_code));
} catch (const std::exception& error) {
  // The command's exit status must still pass through.
  say(fmt::format("The recording was written, but cannot be summarised: {}", error.what()));
  return false;
}

}  // namespace strobo::cli
