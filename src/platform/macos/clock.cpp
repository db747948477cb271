// SIGNAL-SAFE, except cpu_time.
#include "platform/clock.h"

#include <ctime>

#include "platform/cycle_counter.h"
#include "platform/macos/own_threads.h"

namespace strobo::platform {
namespace {

int64_t read_clock(clockid_t clock) { return static_cast<int64_t>(clock_gettime_nsec_np(clock)); }

}  // namespace

// The first reading asks the kernel for the clock's rate.
void prepare_clock() { now(); }

// Like Linux's monotonic clock, and like the kernel's timeouts, it stands still while the machine sleeps.
int64_t now() { return read_clock(CLOCK_UPTIME_RAW); }
int64_t unix_time() { return read_clock(CLOCK_REALTIME); }

std::optional<int64_t> cpu_time(ThreadId thread) {
  const std::optional<ThreadStatus> status = status_of(thread);
  return status ? std::optional(status->cpu) : std::nullopt;
}

int64_t own_cpu_time() { return read_clock(CLOCK_THREAD_CPUTIME_ID); }
int64_t process_cpu_time() { return read_clock(CLOCK_PROCESS_CPUTIME_ID); }

// The CPU time of a thread that is on a core may be as old as the start of its quantum.
int64_t tick_period() { return 10 * kMillisecond; }

// now() is little more than a reading of that counter here.
bool cycles_are_steady() { return false; }

}  // namespace strobo::platform
