// What the slow instances of a span have on their stacks that the others lack.
#pragma once

#include <cstdint>
#include <vector>

#include "profile/spans.h"

namespace strobo::profile {

// A function's wall time with what it calls, on average for one instance.
struct Excess {
  uint32_t function = 0;
  uint64_t slow_ns = 0;
  uint64_t typical_ns = 0;
};

struct SlowSpans {
  // So many of the group's first instances: those over twice the median or, failing that, the slowest percent.
  size_t count = 0;

  // First the functions that have a larger share of the slow instances than of the others, with callers before callees
  // where they tie. Then the waits that grew, and then the functions whose own time only grew with all the rest.
  std::vector<Excess> excess;
};

SlowSpans explain_slow(const Profile& profile, const SpanGroup& group);

}  // namespace strobo::profile
