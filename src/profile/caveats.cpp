#include "profile/caveats.h"

#include <fmt/format.h>

#include <algorithm>

#include "profile/quantities.h"
#include "profile/text.h"

namespace strobo::profile {
namespace {

// Smaller losses do not change what a profile says; `strobo info` still counts them.
bool is_notable(uint64_t part, uint64_t whole) { return part > whole / 100; }

}  // namespace

std::vector<std::string> file_caveats(const Recording& recording) {
  std::vector<std::string> caveats;
  const FileState& file = recording.file;
  if (file.cut && recording.end) {
    caveats.emplace_back("The file was cut short, after its last sample.");
  } else if (file.cut) {
    caveats.push_back(fmt::format("The recording was cut short, or is still being written; this is its first {}.",
                                  recording.duration_ns() == 0 ? "part" : format_duration(recording.duration_ns())));
  } else if (!recording.end && recording.session.by_library) {
    caveats.emplace_back("The recording has no end: its program was killed, or is still writing it.");
  }
  std::vector<std::string> skipped;
  if (file.damaged_blocks != 0) skipped.push_back(format_count(file.damaged_blocks, "block", "blocks"));
  if (file.damaged_records != 0) skipped.push_back(format_count(file.damaged_records, "record", "records"));
  if (!skipped.empty()) {
    caveats.push_back(fmt::format("The recording is damaged: {} had to be skipped.", fmt::join(skipped, " and ")));
  }
  return caveats;
}

// Time in the kernel is sampled only at the scheduler's tick, so a low rate alone does not show a slow source.
std::optional<std::string> rate_caveat(const Statistics& statistics) {
  constexpr uint64_t kFewestSamples = 5;
  if (statistics.cpu_ns == 0 || statistics.samples < kFewestSamples ||
      statistics.rate_reached_hz > 0.8 * statistics.rate_asked_hz)
    return {};
  std::string_view reason;
  if (statistics.totals.dropped_backed_off > statistics.samples / 10) {
    reason = "samples cost too much at that rate, so Strobo backed off";
  } else if (statistics.source == format::Source::kCpuTimer) {
    reason = "the cputimer source fires only at the kernel's tick (see strobo doctor)";
  } else if (statistics.source == format::Source::kSuspension) {
    reason = "the system's timers go no faster without --precise, or suspending the threads takes too long";
  } else if (statistics.samples_on_time < statistics.samples / 2) {
    reason = statistics.source == format::Source::kPerf
                 ? "the source goes no faster, or the time is in the kernel, where only the tick samples it"
                 : "the source goes no faster";
  } else {
    return {};
  }
  return fmt::format("The rate reached was {}, not the {} asked: {}.", format_rate(statistics.rate_reached_hz),
                     format_rate(statistics.rate_asked_hz), reason);
}

std::vector<std::string> caveats_of(const Recording& recording, const Statistics& statistics) {
  constexpr size_t kMostNotices = 8;
  std::vector<std::string> caveats = file_caveats(recording);
  const size_t shown = std::min(recording.notices.size(), kMostNotices);
  for (size_t i = 0; i < shown; ++i) caveats.emplace_back(recording.notices[i]);
  if (const size_t rest = recording.notices.size() - shown; rest != 0) {
    caveats.push_back(fmt::format("strobo info lists {}.", format_count(rest, "more notice", "more notices")));
  }
  if (std::optional<std::string> rate = rate_caveat(statistics)) caveats.push_back(std::move(*rate));

  const uint64_t dropped = statistics.totals.dropped_buffer_full + statistics.totals.dropped_busy;
  if (is_notable(dropped, dropped + statistics.samples)) {
    caveats.push_back(
        fmt::format("{} dropped; strobo info says why.", format_count(dropped, "sample was", "samples were")));
  }
  if (is_notable(statistics.stacks.cut, statistics.samples)) {
    caveats.push_back(fmt::format("{} of the stacks are cut, so their callers' totals are low; strobo info says why.",
                                  format_share(statistics.stacks.cut, statistics.samples)));
  }
  if (const uint64_t count = statistics.totals.dropped_markers; count != 0) {
    caveats.push_back(fmt::format("{} dropped for lack of room.", format_count(count, "marker or counter value was",
                                                                               "markers or counter values were")));
  }
  if (const uint64_t count = statistics.totals.dropped_scopes; count != 0) {
    caveats.push_back(fmt::format("{} nested too deep to be kept.",
                                  format_count(count, "label, tag or span was", "labels, tags or spans were")));
  }
  if (recording.trace.overflowed) {
    caveats.emplace_back(
        "The trace stopped early: its buffer was full, or calls came faster than they could be stored.");
  }
  if (const uint64_t count = statistics.totals.dropped_calls; count != 0) {
    caveats.push_back(
        fmt::format("{} left out: nested over 4,096 deep, or in a signal handler that interrupted the tracer.",
                    format_count(count, "entry or exit was", "entries or exits were")));
  }
  uint64_t all_from = recording.start_time;
  for (const Process& process : recording.processes) all_from = std::max(all_from, process.horizon);
  if (is_notable(all_from - recording.start_time, recording.duration_ns())) {
    caveats.push_back(fmt::format("Some processes have kept nothing of the first {}; --from gives a fair comparison.",
                                  format_duration(all_from - recording.start_time)));
  }
  return caveats;
}

std::optional<std::string> privacy_hint(const Recording& recording, const Statistics& statistics) {
  if (!recording.is_private()) return {};
  std::set<std::string_view> modules;
  for (const uint32_t index : statistics.binaries_without_names) {
    const Binary& binary = recording.binaries[index];
    if (binary.coverage <= Coverage::kMissing && binary.name() == binary.paths.front() &&
        !binary.name().starts_with('['))
      modules.insert(binary.name());
  }
  if (modules.empty()) return {};
  return fmt::format(
      "Privacy left out the path of {}. For names, add --symbol-dir DIR, where DIR holds the same build.",
      some_of(modules));
}

std::vector<std::string> caveats_of(const Profile& profile) {
  const Recording& recording = profile.recording();
  const Statistics statistics = statistics_of(recording);
  std::vector<std::string> caveats = caveats_of(recording, statistics);
  if (std::optional<std::string> hint = privacy_hint(recording, statistics)) caveats.push_back(std::move(*hint));
  caveats.insert(caveats.end(), profile.warnings().begin(), profile.warnings().end());
  if (profile.metric() == Metric::kWall && recording.has_times && recording.session.mode == format::Mode::kCpu) {
    caveats.emplace_back("This was recorded with --mode cpu, so its wall time leaves out all waiting.");
  }
  return caveats;
}

}  // namespace strobo::profile
