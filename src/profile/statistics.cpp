#include "profile/statistics.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "profile/text.h"

namespace strobo::profile {
namespace {

using format::Source;
using format::StackEnd;

std::string_view cut_reason(StackEnd end) {
  switch (end) {
    case StackEnd::kNoUnwindInfo:
      return "no_unwind_info";
    case StackEnd::kUnreadable:
      return "unreadable";
    case StackEnd::kBadReturnAddress:
      return "bad_return_address";
    case StackEnd::kUnknownRegister:
      return "unknown_register";
    case StackEnd::kTooDeep:
      return "too_deep";
    default:
      return "other";
  }
}

void count_stacks(const Activity& activity, uint64_t count, StackCounts& counts) {
  if (activity.shortened) counts.shortened += count;
  if (activity.end == StackEnd::kWhole) {
    counts.whole += count;
  } else if (activity.end == StackEnd::kNotWalked) {
    counts.not_walked += count;
  } else {
    counts.cut += count;
    counts.cut_reasons[cut_reason(activity.end)] += count;
  }
}

void sum_health(const Recording& recording, const std::vector<uint64_t>& process_cpu_ns, Statistics& result) {
  std::map<Source, uint64_t> source_cpu_ns;
  for (size_t i = 0; i < recording.processes.size(); ++i) {
    const format::Health& health = recording.processes[i].health;
    if (health.source != Source::kAuto) source_cpu_ns[health.source] += process_cpu_ns[i];
    for (const auto field :
         {&format::Health::dropped_buffer_full, &format::Health::dropped_backed_off, &format::Health::dropped_busy,
          &format::Health::handler_ns, &format::Health::helper_cpu_ns, &format::Health::startup_ns,
          &format::Health::dropped_markers, &format::Health::dropped_scopes, &format::Health::dropped_calls}) {
      result.totals.*field += health.*field;
    }
  }
  const auto most = std::ranges::max_element(source_cpu_ns, {}, [](const auto& entry) { return entry.second; });
  result.source = most == source_cpu_ns.end() ? recording.session.source : most->first;
  result.mixed_sources = source_cpu_ns.size() > 1;
}

// An image goes on from the one before it with the same pid, unless that one exited.
void count_processes_and_threads(const Recording& recording, Statistics& result) {
  const std::vector<Process>& images = recording.processes;
  std::vector<uint32_t> order(images.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](uint32_t i) { return std::pair(images[i].pid, images[i].start_time); });
  std::vector<uint32_t> process_of(images.size());
  for (size_t i = 0; i < order.size(); ++i) {
    if (i == 0 || images[order[i - 1]].pid != images[order[i]].pid || images[order[i - 1]].exited) ++result.processes;
    process_of[order[i]] = result.processes - 1;
  }
  std::vector<bool> main_counted(result.processes);
  for (const Thread& thread : recording.threads) {
    if (!thread.is_main || !main_counted[process_of[thread.process]]) ++result.threads;
    if (thread.discovered) ++result.discovered_threads;
    if (thread.is_main) main_counted[process_of[thread.process]] = true;
  }
}

std::vector<uint32_t> binaries_without_names(const Recording& recording) {
  std::vector<bool> lacks_names(recording.binaries.size());
  for (const Location& location : recording.locations) {
    if (lacks_symbols(recording, location)) lacks_names[location.binary] = true;
  }
  std::vector<uint32_t> binaries;
  for (uint32_t i = 0; i < lacks_names.size(); ++i) {
    if (lacks_names[i]) binaries.push_back(i);
  }
  return binaries;
}

}  // namespace

Statistics statistics_of(const Recording& recording) {
  Statistics result;
  count_processes_and_threads(recording, result);
  const Samples& samples = recording.samples;
  const uint64_t interval_ns = recording.session.interval_ns;
  std::vector<uint64_t> counts(recording.activities.size());
  std::vector<uint64_t> process_cpu_ns(recording.processes.size());
  for (size_t i = 0; i < samples.size(); ++i) {
    const Activity& activity = recording.activities[samples.activity[i]];
    const uint64_t duration = samples.duration[i];
    ++counts[samples.activity[i]];
    result.wall_ns += duration;
    if (activity.is_sample()) ++result.samples;
    if (activity.is_sample() && duration - duration / 5 <= interval_ns) ++result.samples_on_time;
    if (!activity.is_running()) continue;
    result.cpu_ns += duration;
    process_cpu_ns[recording.threads[activity.thread].process] += duration;
    if (!activity.is_sample()) continue;
    result.sampled_cpu_ns += duration;
  }
  for (size_t i = 0; i < counts.size(); ++i) {
    const Activity& activity = recording.activities[i];
    if (activity.traced || activity.metric || (!activity.has_own_stack && activity.end != StackEnd::kNotWalked))
      continue;
    count_stacks(activity, counts[i], activity.is_waiting() ? result.waiting_stacks : result.stacks);
  }

  if (recording.is_trace()) {
    for (const Amount& amount : recording.amounts) result.calls += recording.activities[amount.activity].traced ? 1 : 0;
  }
  if (interval_ns != 0) result.rate_asked_hz = 1e9 / static_cast<double>(interval_ns);
  if (const uint64_t sampled_ns = recording.has_cpu_time() ? result.sampled_cpu_ns : result.wall_ns; sampled_ns != 0) {
    result.rate_reached_hz = 1e9 * static_cast<double>(result.samples) / static_cast<double>(sampled_ns);
  }
  sum_health(recording, process_cpu_ns, result);
  result.binaries_without_names = binaries_without_names(recording);
  return result;
}

bool lacks_symbols(const Recording& recording, const Location& location) {
  return location.binary != kNone && location.origin < Origin::kSymbol &&
         recording.binaries[location.binary].coverage < Coverage::kSymbols;
}

std::string_view why_unnamed(const Binary& binary) {
  if (binary.coverage == Coverage::kStripped) return "stripped";
  if (binary.coverage == Coverage::kNotLookedUp) return "not looked up";
  return binary.coverage == Coverage::kChanged ? "changed on disk" : "not found";
}

std::string describe_unnamed(const Binary& binary) {
  return fmt::format("{} ({}{}{})", binary.paths.front(), why_unnamed(binary),
                     binary.build_id.empty() ? "" : "; build id ", to_hex(binary.build_id));
}

std::string_view source_name(Source source) {
  if (source == Source::kPerf) return "perf";
  if (source == Source::kCpuTimer) return "cputimer";
  if (source == Source::kSuspension) return "suspension";
  return source == Source::kThread ? "thread" : "unknown";
}

std::string_view clock_name(format::TraceClock clock) {
  if (clock == format::TraceClock::kWall) return "wall";
  return clock == format::TraceClock::kThreadCpu ? "thread-cpu" : "dual";
}

std::string_view mode_name(format::Mode mode) {
  if (mode == format::Mode::kWall) return "wall";
  if (mode == format::Mode::kStates) return "states";
  if (mode == format::Mode::kTrace) return "trace";
  return mode == format::Mode::kCpu ? "cpu" : "unknown";
}

}  // namespace strobo::profile
