#pragma once

#include <algorithm>
#include <cstdint>

#include "platform/clock.h"
#include "platform/windows/system.h"

namespace strobo::platform {

// For Windows' waits, from an instant on now()'s clock.
inline DWORD milliseconds_until(int64_t deadline) {
  if (deadline == kNever) return INFINITE;
  return static_cast<DWORD>((std::clamp<int64_t>(deadline - now(), 0, 3600 * kSecond) + kMillisecond - 1) /
                            kMillisecond);
}

}  // namespace strobo::platform
