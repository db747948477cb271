// System calls that bypass the C library: they leave errno alone, and nobody can interpose them. SIGNAL-SAFE.
#pragma once

#include <sys/syscall.h>
#include <cstdint>
#include <ctime>
#include <type_traits>

#include "abi.h"

namespace strobo::platform {

template <typename Value>
long syscall_argument(Value value) {
  if constexpr (std::is_null_pointer_v<Value>) {
    return 0;
  } else if constexpr (std::is_pointer_v<Value>) {
    return reinterpret_cast<long>(value);
  } else {
    return static_cast<long>(value);
  }
}

// Returns the result, or minus the error number.
template <typename... Arguments>
long sys(long number, Arguments... arguments) {
  return raw_syscall(number, syscall_argument(arguments)...);
}

inline timespec to_timespec(int64_t ns) { return {ns / 1'000'000'000, ns % 1'000'000'000}; }
inline int64_t to_ns(const timespec& time) { return time.tv_sec * 1'000'000'000 + time.tv_nsec; }

// The kernel's id for the scheduler's count of one thread's CPU time.
inline clockid_t thread_cpu_clock(int32_t thread) {
  constexpr uint32_t kPerThreadScheduler = 6;
  return static_cast<clockid_t>(~static_cast<uint32_t>(thread) << 3 | kPerThreadScheduler);
}

}  // namespace strobo::platform
