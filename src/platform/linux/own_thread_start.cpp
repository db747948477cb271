// SIGNAL-SAFE.
#include "platform/linux/own_thread_start.h"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <algorithm>

#include "platform/clock.h"
#include "platform/linux/syscall.h"

namespace strobo::platform {

bool leave_shared_descriptors(std::span<const intptr_t> kept) {
  constexpr unsigned kCloseRangeUnshare = 2;
  intptr_t end = kept.empty() ? 0 : kept.back() + 1;
  if (sys(SYS_close_range, end, ~0U, kCloseRangeUnshare) != 0) {  // Before Linux 5.9.
    if (sys(SYS_unshare, CLONE_FILES) != 0) return false;
    rlimit limit{};
    sys(SYS_prlimit64, 0, RLIMIT_NOFILE, nullptr, &limit);
    end = static_cast<intptr_t>(limit.rlim_cur);
  }
  for (intptr_t descriptor = 0; descriptor < end; ++descriptor) {
    if (!std::ranges::binary_search(kept, descriptor)) sys(SYS_close, descriptor);
  }
  return true;
}

void settle_in(const char* name) {
  sys(SYS_prctl, PR_SET_NAME, name);
  sys(SYS_prctl, PR_SET_TIMERSLACK, kMicrosecond);
}

}  // namespace strobo::platform
