// SIGNAL-SAFE.
#include "platform/threads.h"

#include <linux/futex.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <climits>

#include "platform/clock.h"
#include "platform/linux/signals.h"
#include "platform/linux/syscall.h"

extern "C" void strobo_call_on_stack(void* argument, void (*function)(void*), uint64_t top);

namespace strobo::platform {

ThreadId own_thread_id() { return static_cast<ThreadId>(sys(SYS_gettid)); }
ThreadId main_thread_id() { return static_cast<ThreadId>(process_id()); }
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

void call_on_stack(StackBounds stack, void (*function)(void*), void* argument) {
  strobo_call_on_stack(argument, function, stack.high);
}

// The interrupt stack is free while signals are blocked, also in a vforked child, whose parent's thread is waiting.
void call_with_room(StackBounds own, StackBounds spare, void (*function)(void*), void* argument) {
  constexpr uint64_t kPlenty = 16 << 10;
  const auto here = reinterpret_cast<uint64_t>(__builtin_frame_address(0));
  const bool has_room = own.contains(here) && own.contains(here - kPlenty);
  if (has_room || spare.low == 0 || spare.contains(here)) return function(argument);
  const BlockAllSignals blocked;
  call_on_stack(spare, function, argument);
}

void wait_while(const std::atomic<uint32_t>& word, uint32_t value, int64_t deadline) {
  const timespec time = to_timespec(deadline);
  sys(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, value, deadline == kNever ? nullptr : &time, nullptr,
      FUTEX_BITSET_MATCH_ANY);
}

void wake_all(std::atomic<uint32_t>& word) { sys(SYS_futex, &word, FUTEX_WAKE_PRIVATE, INT_MAX); }

}  // namespace strobo::platform
