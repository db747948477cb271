#include "profile/series.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace strobo::profile {
namespace {

// Through a wait the delay grows with the clock, so one long wait holds every delay up to its last.
struct Ramp {
  uint64_t last_ns;
  uint64_t duration_ns;
  bool rises;

  uint64_t time_over(uint64_t delay_ns) const {
    if (last_ns <= delay_ns) return 0;
    return rises ? std::min(duration_ns, last_ns - delay_ns) : duration_ns;
  }
};

Spread spread_of(const std::vector<Ramp>& ramps) {
  Spread spread;
  uint64_t total = 0;
  for (const Ramp& ramp : ramps) {
    total += ramp.duration_ns;
    spread.max_ns = std::max(spread.max_ns, ramp.last_ns);
  }
  const auto least_exceeded_for = [&](uint64_t allowed_ns) {
    uint64_t low = 0;
    for (uint64_t high = spread.max_ns; low < high;) {
      const uint64_t middle = low + (high - low) / 2;
      uint64_t over = 0;
      for (const Ramp& ramp : ramps) over += ramp.time_over(middle);
      if (over <= allowed_ns) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return low;
  };
  spread.p50_ns = least_exceeded_for(total / 2);
  spread.p99_ns = least_exceeded_for(total / 100);
  return spread;
}

}  // namespace

std::vector<CounterRange> counter_ranges(const Profile& profile) {
  const std::vector<Counter>& counters = profile.recording().counters;
  std::vector<CounterRange> ranges;
  for (uint32_t i = 0; i < counters.size(); ++i) {
    CounterRange range{.counter = i, .min = NAN, .max = NAN};
    for (const auto& [time, value] : counters[i].values) {
      if (!profile.is_in_range(time)) continue;
      range = {i, range.count + 1, std::fmin(range.min, value), std::fmax(range.max, value), value};
    }
    if (range.count != 0) ranges.push_back(range);
  }
  return ranges;
}

std::vector<Responsiveness> responsiveness_of(const Profile& profile) {
  const Recording& recording = profile.recording();
  const Samples& samples = recording.samples;
  std::map<uint32_t, std::vector<Ramp>> of_thread;
  for (const Delay& delay : samples.delays) {
    const std::optional<Profile::Part> part = profile.part_of(delay.sample);
    if (!part) continue;
    const Activity& activity = recording.activities[samples.activity[delay.sample]];
    const uint64_t last_ns = delay.ns - std::min(delay.ns, samples.time[delay.sample] - part->end);
    of_thread[activity.thread].push_back({last_ns, part->duration_ns, activity.is_interval()});
  }
  std::vector<Responsiveness> threads;
  threads.reserve(of_thread.size());
  for (const auto& [thread, ramps] : of_thread) threads.push_back({thread, spread_of(ramps)});
  std::ranges::sort(threads, {},
                    [](const Responsiveness& entry) { return std::pair(~entry.delays.p99_ns, entry.thread); });
  return threads;
}

}  // namespace strobo::profile
