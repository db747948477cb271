// SIGNAL-SAFE.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include "platform/text_buffer.h"

namespace strobo::platform {

using KernelVersion = std::pair<uint64_t, uint64_t>;

inline KernelVersion kernel_version(std::string_view release) {
  const uint64_t major = leading_number(take_until(release, '.'));
  return {major, leading_number(release)};
}

// After PERF_EVENT_IOC_REFRESH these kernels cancel a clock's timer from inside that timer, and the whole machine
// stands still. Late releases of 6.17 have the fix, but distributions do not all show which one they run.
inline bool hangs_when_a_clock_stops_itself(KernelVersion version) {
  return version == KernelVersion(6, 16) || version == KernelVersion(6, 17);
}

}  // namespace strobo::platform
