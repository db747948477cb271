// Values that change over time, summed up: counters, and the delay of event loops.
#pragma once

#include <cstdint>
#include <vector>

#include "profile/spans.h"

namespace strobo::profile {

struct CounterRange {
  uint32_t counter = 0;
  uint64_t count = 0;
  double min = 0;  // These two pass over values that are not numbers, unless all are.
  double max = 0;
  double last = 0;
};

// Of the values that were set in the profile's range.
std::vector<CounterRange> counter_ranges(const Profile& profile);

struct Responsiveness {
  uint32_t thread = 0;
  Spread delays;  // Weighted by wall time: half of the time, a new event would have waited no longer than p50.
};

// For each thread that has an event loop, the worst first.
std::vector<Responsiveness> responsiveness_of(const Profile& profile);

}  // namespace strobo::profile
