// The one perf event that Strobo uses. SIGNAL-SAFE.
#pragma once

#include <linux/perf_event.h>
#include <cstdint>

#include "platform/linux/syscall.h"

namespace strobo::platform {

// In the helper's table of descriptors, the clocks have those from this one on.
int first_clock_descriptor();

// Returns a descriptor for a stopped clock, or minus the error number.
inline long open_task_clock(int32_t thread, int64_t period_ns) {
  perf_event_attr attributes{};
  attributes.size = PERF_ATTR_SIZE_VER0;
  attributes.type = PERF_TYPE_SOFTWARE;
  attributes.config = PERF_COUNT_SW_TASK_CLOCK;
  attributes.sample_period = period_ns;
  attributes.disabled = 1;
  attributes.exclude_kernel = 1;  // A signal raised in the kernel would cut long reads short.
  attributes.exclude_hv = 1;
  return sys(SYS_perf_event_open, &attributes, thread, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

}  // namespace strobo::platform
