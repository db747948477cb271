// SIGNAL-SAFE. What needs Mach is in own_threads.cpp.
#include "platform/threads.h"

#include <unistd.h>

#include "dialect.h"
#include "platform/clock.h"
#include "platform/macos/context.h"
#include "platform/macos/libsystem.h"

namespace strobo::platform {
namespace {

// The public os_sync_wait_on_address is the same call, but came only with macOS 14.4.
constexpr uint32_t kCompareAndWait = 1, kWakeAll = 0x100, kLeaveErrno = 0x01000000;

}  // namespace

uint32_t process_id() { return getpid(); }
uint32_t parent_process_id() { return getppid(); }

uint64_t own_voluntary_switches() { return 0; }

void call_on_stack(StackBounds stack, void (*function)(void*), void* argument) {
  strobo_call_on_stack(argument, function, stack.high);
}

// A handler that found itself on the spare stack could leave by a jump, and have the next call overwrite this one.
void call_with_room(StackBounds own, StackBounds spare, void (*function)(void*), void* argument) {
  constexpr uint64_t kRoom = 32 << 10;
  const auto here = reinterpret_cast<uint64_t>(&own);
  if (StackBounds{own.low + kRoom, own.high}.contains(here) || spare.low == 0 || spare.contains(here)) {
    return function(argument);
  }
  const SignalMask before = change_signal_mask(SIG_SETMASK, ~SignalMask{0});
  call_on_stack(spare, function, argument);
  change_signal_mask(SIG_SETMASK, before);
}

void wait_while(const std::atomic<uint32_t>& word, uint32_t value, int64_t deadline) {
  constexpr int64_t kForEver = 0;
  const int64_t left = deadline == kNever ? kForEver : deadline - now();
  if (deadline != kNever && left <= 0) return;
  __ulock_wait2(kCompareAndWait | kLeaveErrno, const_cast<std::atomic<uint32_t>*>(&word), value, left, 0);
}

void wake_all(std::atomic<uint32_t>& word) { __ulock_wake(kCompareAndWait | kWakeAll | kLeaveErrno, &word, 0); }

}  // namespace strobo::platform
