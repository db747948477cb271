#include "cli/info.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <map>

#include "cli/json.h"
#include "cli/terminal.h"
#include "cli/text.h"
#include "cli/units.h"
#include "profile/caveats.h"
#include "profile/statistics.h"

namespace strobo::cli {
namespace {

using profile::Recording;
using profile::StackCounts;
using profile::Statistics;
using Outcome = format::SessionEnd::Outcome;

void write_stack_counts(JsonWriter& json, std::string_view key, const StackCounts& counts) {
  json.object(key, [&] {
    json.field("whole", counts.whole);
    json.field("cut", counts.cut);
    json.field("not_walked", counts.not_walked);
    json.field("shortened", counts.shortened);
    json.object("cut_reasons", [&] {
      for (const auto& [reason, count] : counts.cut_reasons) json.field(reason, count);
    });
  });
}

std::string info_json(const Recording& recording, const Statistics& statistics) {
  const format::SessionEnd end = recording.end.value_or(format::SessionEnd{});
  JsonWriter json;
  json.values("command", split_arguments(recording.session.command));
  json.field("source", profile::source_name(statistics.source));
  json.field("mode", profile::mode_name(recording.session.mode));
  json.field("by_library", recording.session.by_library);
  json.values("features", recording.features());
  json.field("rate_asked_hz", statistics.rate_asked_hz);
  json.field("samples_on_time", statistics.samples_on_time);
  json.field("rate_reached_hz", statistics.rate_reached_hz);
  json.field("unix_time_ns", recording.unix_start_time());
  json.field("duration_ns", recording.duration_ns());
  json.field("samples", statistics.samples);
  json.field("cpu_ns", statistics.cpu_ns);
  json.field("wall_ns", statistics.wall_ns);
  json.field("processes", statistics.processes);
  json.field("threads", statistics.threads);
  json.field("discovered_threads", statistics.discovered_threads);
  write_stack_counts(json, "stacks", statistics.stacks);
  write_stack_counts(json, "waiting_stacks", statistics.waiting_stacks);
  json.object("dropped", [&] {
    json.field("buffer_full", statistics.totals.dropped_buffer_full);
    json.field("backed_off", statistics.totals.dropped_backed_off);
    json.field("busy", statistics.totals.dropped_busy);
  });
  json.field("dropped_markers", statistics.totals.dropped_markers);
  json.field("dropped_scopes", statistics.totals.dropped_scopes);
  if (recording.is_trace()) {
    json.object("trace", [&] {
      json.field("clock", profile::clock_name(recording.session.clock));
      json.field("calls", statistics.calls);
      json.field("dropped_events", statistics.totals.dropped_calls);
      json.field("overflowed", recording.trace.overflowed);
      json.field("event_ns", static_cast<double>(recording.trace.event_ps) / 1000);
    });
  }
  json.object("cost", [&] {
    json.field("handler_ns", statistics.totals.handler_ns);
    json.field("helper_cpu_ns", statistics.totals.helper_cpu_ns);
    json.field("collector_cpu_ns", end.collector_cpu_ns);
    json.field("startup_ns", statistics.totals.startup_ns);
  });
  json.field("command_cpu_ns", end.command_cpu_ns);
  json.object("file", [&] {
    json.field("bytes", recording.file.bytes);
    json.field("names_bytes", recording.file.names_bytes);
    json.field("cut", recording.file.cut);
    json.field("finished", recording.end.has_value());
    json.field("damaged_blocks", recording.file.damaged_blocks);
    json.field("damaged_records", recording.file.damaged_records);
  });
  json.objects("modules_without_symbols", statistics.binaries_without_names, [&](uint32_t index) {
    const profile::Binary& binary = recording.binaries[index];
    json.field("path", binary.paths.front());
    json.field("build_id", profile::to_hex(binary.build_id));
    json.field("reason", why_unnamed(binary));
  });
  json.values("notices", recording.notices);
  return json.finish();
}

class InfoPage {
 public:
  InfoPage(const Recording& recording, const Statistics& statistics, const Style& style)
      : recording_(recording), statistics_(statistics), style_(style) {}

  std::string render() {
    describe_run();
    recording_.is_trace() ? describe_trace() : describe_source();
    describe_totals();
    describe_stacks("Stacks", statistics_.stacks);
    describe_stacks("Wait stacks", statistics_.waiting_stacks);
    describe_cost();
    describe_file();
    for (const uint32_t index : statistics_.binaries_without_names) {
      add("No symbols", describe_unnamed(recording_.binaries[index]));
    }
    for (const std::string& caveat : file_caveats(recording_)) add("Notes", caveat);
    for (const std::string_view notice : recording_.notices) add("Notes", notice);
    if (const std::optional<std::string> caveat = rate_caveat(statistics_)) add("Notes", *caveat);
    return std::move(text_);
  }

 private:
  // A label that repeats is written once.
  void add(std::string_view label, std::string_view value) {
    text_ += style_.bold(fmt::format("{:13}", label == last_label_ ? "" : label)) + printable(value) + '\n';
    last_label_ = label;
  }

  void describe_run() {
    const format::Session& session = recording_.session;
    if (!session.command.empty()) add("Command", command_line(session.command));
    if (session.unix_time != 0) {
      const auto seconds = static_cast<std::time_t>(recording_.unix_start_time() / 1'000'000'000);
      add("Recorded", fmt::format("{:%F %T} UTC, by {} on {}", fmt::gmtime(seconds), session.writer, session.platform));
    }
    if (session.by_library) add("Made by", "the library, inside the program");
    if (!session.features.empty()) add("Features", fmt::format("{}", fmt::join(recording_.features(), ", ")));
    std::string duration = format_duration(recording_.duration_ns());
    if (session.time != 0 && recording_.start_time > session.time) {
      duration += fmt::format(", the latest of {}", format_duration(recording_.end_time - session.time));
    }
    if (const auto& end = recording_.end; end && end->outcome == Outcome::kExited) {
      duration += fmt::format("; the command exited with status {}", end->code);
    } else if (end && end->outcome == Outcome::kSignalled) {
      duration += fmt::format("; the command was ended by signal {}", end->code);
    } else if (end) {
      if (!session.joins_late)
        duration += session.by_library ? "; the program was still running" : "; the command was still running";
    }
    add("Duration", duration);
  }

  std::string from_threads(uint64_t count) const {
    return fmt::format("{} from {} in {}", format_count(count), format_count(statistics_.threads, "thread", "threads"),
                       format_count(statistics_.processes, "process", "processes"));
  }

  void describe_trace() {
    add("Source", fmt::format("every call, by the {} clock", profile::clock_name(recording_.session.clock)));
    add("Calls", from_threads(statistics_.calls) + (recording_.trace.overflowed ? ", until the trace overflowed" : ""));
  }

  void describe_source() {
    add("Source", fmt::format("{}{}, in {} mode", statistics_.mixed_sources ? "mostly " : "",
                              recording_.has_cpu_time() ? profile::source_name(statistics_.source) : "no interrupts",
                              profile::mode_name(recording_.session.mode)));
    add("Rate", fmt::format("{} asked, {} reached", format_rate(statistics_.rate_asked_hz),
                            format_rate(statistics_.rate_reached_hz)));
    add("Samples", from_threads(statistics_.samples));
  }

  void describe_totals() {
    if (statistics_.discovered_threads != 0) {
      add("Discovered", format_count(statistics_.discovered_threads, "thread", "threads") +
                            ", whose start may be missing; short-lived ones may have been missed");
    }
    std::string cpu = format_duration(statistics_.cpu_ns);
    if (recording_.end && recording_.end->command_cpu_ns != 0) {
      cpu += fmt::format("; the system counted {} for the whole command, Strobo's work in it included",
                         format_duration(recording_.end->command_cpu_ns));
    }
    if (recording_.has_cpu_time()) add("CPU time", cpu);
    if (recording_.session.mode != format::Mode::kCpu && recording_.has(profile::Metric::kWall)) {
      add("Wall time", format_duration(statistics_.wall_ns) + ", summed over threads");
    }

    const format::Health& totals = statistics_.totals;
    for (const auto& [count, reason] :
         {std::pair(totals.dropped_buffer_full, "because the buffer was full"),
          std::pair(totals.dropped_backed_off, "to back off, because samples cost too much for the rate"),
          std::pair(totals.dropped_busy, "while a library came or went, or the thread could not be suspended"),
          std::pair(totals.dropped_markers, "markers or counter values, for lack of room"),
          std::pair(totals.dropped_scopes, "labels, tags or spans, for being nested too deep"),
          std::pair(totals.dropped_calls, "entries or exits, nested too deep or inside the tracer")}) {
      if (count != 0) add("Dropped", fmt::format("{} {}", format_count(count), reason));
    }
    if (last_label_ != "Dropped") add("Dropped", "none");
  }

  void describe_stacks(std::string_view label, const StackCounts& counts) {
    const std::map<std::string_view, std::string_view> explanations = {
        {"no_unwind_info", "in code that has no unwind tables"},
        {"unreadable", "at memory that could not be read"},
        {"bad_return_address", "at a return address that is not in code"},
        {"unknown_register", "at a frame that needs a register whose value is not known"},
        {"too_deep", "at the limit of depth"},
        {"other", "for another reason"}};
    if (counts.not_walked != 0) add(label, format_count(counts.not_walked) + " not walked, as asked");
    if (counts.whole + counts.cut == 0) return;
    add(label, fmt::format("{} whole ({}), {} cut", format_count(counts.whole),
                           format_share(counts.whole, counts.whole + counts.cut), format_count(counts.cut)));
    for (const auto& [reason, count] : counts.cut_reasons) {
      add(label, fmt::format("{} cut {}", format_count(count), explanations.at(reason)));
    }
    if (counts.shortened != 0) {
      add(label, fmt::format("{} deeper than {} frames, kept without their middle", format_count(counts.shortened),
                             format_count(recording_.session.max_frames)));
    }
  }

  void describe_cost() {
    const format::Health& totals = statistics_.totals;
    std::string handler = format_duration(totals.handler_ns) + " taking samples";
    if (statistics_.samples != 0) {
      handler += fmt::format(" ({} each{})", format_duration(totals.handler_ns / statistics_.samples),
                             statistics_.source != format::Source::kSuspension ? ", signal delivery aside" : "");
    }
    add("Own cost", recording_.is_trace()
                        ? format_duration(recording_.trace.event_ps / 1000) + " for each entry and each exit"
                        : handler);
    add("Own cost", format_duration(totals.helper_cpu_ns) + " of CPU on Strobo's thread in the program");
    add("Own cost", format_duration(totals.startup_ns) + " added to start-up");
    if (recording_.end && recording_.end->collector_cpu_ns != 0)
      add("Own cost", format_duration(recording_.end->collector_cpu_ns) + " of CPU in strobo record");
  }

  void describe_file() {
    const profile::FileState& file = recording_.file;
    add("File", fmt::format("{}, {}", format_size(file.bytes),
                            file.has_names ? "of which names take " + format_size(file.names_bytes)
                                           : "without names (strobo symbolize stores them)"));
  }

  const Recording& recording_;
  const Statistics& statistics_;
  Style style_;
  std::string text_;
  std::string_view last_label_;
};

}  // namespace

void run_info(const InfoOptions& options) {
  profile::RecordingFile file = open_recording(options.input);
  const Recording& recording = file.recording();
  const Statistics statistics = profile::statistics_of(recording);
  print_result(options.json ? info_json(recording, statistics)
                            : InfoPage(recording, statistics, Style::of(stdout)).render());
}

}  // namespace strobo::cli
