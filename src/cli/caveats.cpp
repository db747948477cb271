#include "cli/caveats.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/text.h"
#include "cli/units.h"

namespace strobo::cli {
namespace {

using profile::Recording;
using profile::Statistics;

// Smaller losses do not change what a profile says; `strobo info` still counts them.
bool is_notable(uint64_t part, uint64_t whole) { return part > whole / 100; }

}  // namespace

std::vector<std::string> file_caveats(const Recording& recording) {
  std::vector<std::string> caveats;
  const profile::FileState& file = recording.file;
  if (file.cut && recording.end) {
    caveats.emplace_back("The file was cut short, after its last sample.");
  } else if (file.cut) {
    caveats.push_back(fmt::format("The recording was cut short, or is still being written; this is its first {}.",
                                  recording.duration_ns() == 0 ? "part" : format_duration(recording.duration_ns())));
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
  if (statistics.samples < kFewestSamples || statistics.rate_reached_hz > 0.8 * statistics.rate_asked_hz) return {};
  std::string_view reason;
  if (statistics.totals.dropped_backed_off > statistics.samples / 10) {
    reason = "samples cost too much at that rate, so Strobo backed off";
  } else if (statistics.source == format::Source::kCpuTimer) {
    reason = "the cputimer source fires only at the kernel's tick (see strobo doctor)";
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
  return caveats;
}

std::optional<std::string> missing_names_hint(const profile::Profile& profile, const std::string& path) {
  constexpr size_t kMostModules = 3;
  const Recording& recording = profile.recording();
  std::vector<uint64_t> weights(recording.binaries.size());
  for (const profile::Row& row : profile.rows()) {
    const profile::Location& leaf = recording.locations[recording.stacks.frame(row.stack)];
    if (lacks_symbols(recording, leaf)) weights[leaf.binary] += profile.weight(row);
  }

  std::vector<std::string> modules;
  for (auto most = std::ranges::max_element(weights);
       most != weights.end() && *most > profile.total() / 10 && modules.size() < kMostModules;
       most = std::ranges::max_element(weights)) {
    const profile::Binary& binary = recording.binaries[most - weights.begin()];
    modules.push_back(fmt::format("{} ({})", binary.name(), why_unnamed(binary)));
    *most = 0;
  }
  if (modules.empty()) return {};
  return fmt::format("No symbols for {}. To add them: strobo symbolize {} --symbol-dir DIR", fmt::join(modules, ", "),
                     path_argument(path));
}

std::string_view why_unnamed(const profile::Binary& binary) {
  if (binary.coverage == profile::Coverage::kStripped) return "stripped";
  return binary.coverage == profile::Coverage::kChanged ? "changed on disk" : "not found";
}

std::string describe_unnamed(const profile::Binary& binary) {
  return fmt::format("{} ({}{}{})", binary.paths.front(), why_unnamed(binary),
                     binary.build_id.empty() ? "" : "; build id ", profile::to_hex(binary.build_id));
}

}  // namespace strobo::cli
