#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "export/export.h"
#include "export/marker_fields.h"
#include "export/writers.h"
#include "profile/command_line.h"
#include "profile/text.h"

namespace strobo::exports {
namespace {

using profile::Metric;

constexpr unsigned kTraceContent = kThreads | kTimes | kMarkers | kCounters;

constexpr std::array kFormats = {
    Format{.name = "folded", .extensions = ".folded .collapsed", .writer = write_folded, .holds = kThreads},
    Format{.name = "pprof",
           .extensions = ".pprof .pb .prof",
           .writer = write_pprof,
           .holds = kThreads | kOtherMetrics | kLines | kTags | kStates | kAllocations,
           .is_binary = true,
           .is_gzipped = true},
    Format{.name = "html", .extensions = ".html .htm", .writer = write_html, .holds = ~unsigned{kDelays}},
    Format{.name = "firefox",
           .extensions = ".firefox.json .firefox",
           .writer = write_firefox,
           .holds = kTraceContent | kOtherMetrics | kLines | kMarkerStacks | kDelays,
           .is_timeline = true,
           .shows_waits = true},
    // It says itself which threads it leaves out.
    Format{.name = "cpuprofile",
           .extensions = ".cpuprofile",
           .writer = write_cpuprofile,
           .holds = kThreads | kTimes,
           .is_timeline = true},
    Format{.name = "art",
           .extensions = ".trace",
           .writer = write_art,
           .holds = kThreads | kTimes | kOtherMetrics,
           .is_binary = true,
           .is_timeline = true,
           .shows_waits = true},
    Format{.name = "perfetto",
           .extensions = ".pftrace .perfetto-trace .perfetto",
           .writer = write_perfetto,
           .holds = kTraceContent | kOtherMetrics,
           .is_binary = true,
           .is_timeline = true,
           .shows_waits = true,
           .only_counts = true},
    Format{.name = "trace-event",
           .extensions = ".trace.json .trace-event.json",
           .writer = write_trace_event,
           .holds = kTraceContent | kOtherMetrics,
           .is_timeline = true,
           .shows_waits = true},
    Format{.name = "speedscope",
           .extensions = ".speedscope.json .speedscope",
           .writer = write_speedscope,
           .holds = kThreads | kTimes},
    Format{.name = "svg", .extensions = ".svg", .writer = write_svg},
};

unsigned content_of(const profile::Profile& profile) {
  const profile::Recording& recording = profile.recording();
  unsigned content = recording.has_times ? unsigned{kTimes} : 0;
  if (recording.present_metrics().size() > 1) content |= kOtherMetrics;
  if (recording.find_metric("allocated") || recording.find_metric("runtime-allocated")) content |= kAllocations;
  if (!recording.counters.empty()) content |= kCounters;
  if (!recording.samples.delays.empty()) content |= kDelays;
  for (const profile::Row& row : profile.rows()) {
    const profile::Activity& activity = profile.activity(row);
    if (activity.thread != profile.activity(profile.rows().front()).thread) content |= kThreads;
    if (activity.tags != 0) content |= kTags;
    if (activity.program_state != 0) content |= kStates;
  }
  for (const uint32_t marker : profile.markers()) {
    content |= recording.markers[marker].stack == 0 ? unsigned{kMarkers} : kMarkers | kMarkerStacks;
  }
  for (const profile::Location& location : recording.locations) {
    if (!location.frames.empty() && location.frames.front().line != 0) content |= kLines;
  }
  return content;
}

}  // namespace

std::string title_of(const profile::Recording& recording) {
  if (!recording.session.command.empty()) return profile::command_line(recording.session.command);
  return std::string(recording.processes.empty() ? "profile" : recording.processes.front().name());
}

std::vector<std::string> clock_names() { return {"wall", "thread-cpu", "dual"}; }

Metric Format::default_metric(const profile::Recording& recording) const {
  return shows_waits && recording.has_times && recording.has(Metric::kWall) ? Metric::kWall : recording.default_metric;
}

Notes Format::write(const profile::Profile& profile, const Options& options, const Sink& sink) const {
  if (is_timeline && !profile.recording().has_times) {
    throw std::runtime_error(
        fmt::format("the {} format needs times, which a pprof or folded file does not have", name));
  }
  if (is_timeline && profile.metric() == Metric::kSamples) {
    Notes notes = write(profile.by(profile.recording().default_metric), options, sink);
    notes.push_back(fmt::format("The {} format places samples in time, so they keep their durations.", name));
    return notes;
  }
  if (is_timeline && profile.metric() != Metric::kCpu && profile.metric() != Metric::kWall) {
    throw std::runtime_error(fmt::format("the {} format weighs samples by time: give --metric cpu or wall", name));
  }
  if ((holds & kMarkers) != 0) check_marker_size(profile);
  return writer(profile, options, sink);
}

std::optional<std::string> Format::left_out(const profile::Profile& profile) const {
  unsigned lacking = content_of(profile) & ~holds;
  if ((lacking & kOtherMetrics) != 0) lacking &= ~unsigned{kAllocations};
  if ((lacking & kMarkers) != 0) lacking &= ~unsigned{kMarkerStacks};
  std::vector<std::string> words;
  for (const auto& [content, word] :
       {std::pair(kThreads, "threads"), std::pair(kTimes, "the times of samples"), std::pair(kLines, "source lines"),
        std::pair(kTags, "tags"), std::pair(kStates, "the program's states"), std::pair(kMarkers, "markers"),
        std::pair(kMarkerStacks, "the stacks of markers"), std::pair(kCounters, "counters"),
        std::pair(kDelays, "responsiveness"), std::pair(kAllocations, "allocations")}) {
    if ((lacking & content) != 0) words.emplace_back(word);
  }
  if ((lacking & kOtherMetrics) != 0)
    words.push_back(fmt::format("every metric but {}", profile.metric_info().title()));
  if (only_counts && !profile.recording().is_trace())
    words.emplace_back("the weights of samples (its numbers are those of --metric samples)");
  if (words.empty()) return {};
  return fmt::format("Left out of the {} export: {}.", name, fmt::join(words, ", "));
}

std::vector<std::string> format_names() {
  std::vector<std::string> names;
  names.reserve(kFormats.size());
  for (const Format& format : kFormats) names.emplace_back(format.name);
  return names;
}

const Format& find_format(std::string_view name) {
  for (const Format& format : kFormats) {
    if (format.name == name) return format;
  }
  throw std::runtime_error(
      fmt::format("the format '{}' is not one of {}", profile::printable(name), fmt::join(format_names(), ", ")));
}

const Format& format_of_file(std::string_view path) {
  std::string name = profile::lower_case(profile::file_name(path));
  if (name.ends_with(".gz")) name.resize(name.size() - 3);
  for (const Format& format : kFormats) {
    for (std::string_view rest = format.extensions; !rest.empty();) {
      const std::string_view extension = rest.substr(0, rest.find(' '));
      if (name.ends_with(extension)) return format;
      rest.remove_prefix(std::min(rest.size(), extension.size() + 1));
    }
  }
  if (name.ends_with(".json")) {
    throw std::runtime_error("several formats are JSON: give --format firefox, speedscope or trace-event");
  }
  throw std::runtime_error(fmt::format("the name '{}' does not say which format: give --format, one of {}",
                                       profile::file_name(path), fmt::join(format_names(), ", ")));
}

}  // namespace strobo::exports
