// SIGNAL-SAFE.
#include "platform/threads.h"

#include <linux/futex.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <climits>

#include "platform/linux/syscall.h"

namespace strobo::platform {

ThreadId own_thread_id() { return static_cast<ThreadId>(sys(SYS_gettid)); }
uint32_t process_id() { return sys(SYS_getpid); }
uint32_t parent_process_id() { return sys(SYS_getppid); }

ThreadName own_thread_name() {
  ThreadName name;
  sys(SYS_prctl, PR_GET_NAME, name.text.data());
  return name;
}

uint64_t own_voluntary_switches() {
  rusage usage{};
  sys(SYS_getrusage, RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw;
}

void wait_while(const std::atomic<uint32_t>& word, uint32_t value, int64_t deadline) {
  const timespec time = to_timespec(deadline);
  sys(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, value, &time, nullptr, FUTEX_BITSET_MATCH_ANY);
}

void wake_all(std::atomic<uint32_t>& word) { sys(SYS_futex, &word, FUTEX_WAKE_PRIVATE, INT_MAX); }

}  // namespace strobo::platform
