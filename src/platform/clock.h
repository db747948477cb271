// Wall and CPU clocks. SIGNAL-SAFE.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>

#include "platform/threads.h"

namespace strobo::platform {

constexpr int64_t kMicrosecond = 1000;
constexpr int64_t kMillisecond = 1000 * kMicrosecond;
constexpr int64_t kSecond = 1000 * kMillisecond;

// Makes now() fast.
void prepare_clock();

// Nanoseconds on the machine's monotonic clock, whatever the program has done to its own idea of time.
int64_t now();

constexpr int64_t kNever = std::numeric_limits<int64_t>::max();

// Nanoseconds since 1970.
int64_t unix_time();

// CPU time of a thread of this process; nothing if it has ended.
std::optional<int64_t> cpu_time(ThreadId thread);
int64_t own_cpu_time();
int64_t process_cpu_time();  // With the threads that have ended.

// The period of the scheduler's tick, which CPU timers cannot beat.
int64_t tick_period();

}  // namespace strobo::platform
