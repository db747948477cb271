// The processor's own count of time, which is quicker to read than now(). Reading it is SIGNAL-SAFE.
#pragma once

#include <cstdint>

namespace strobo::platform {

// Whether it runs at one rate, on every core and in every sleep state. Slow to ask.
bool cycles_are_steady();

inline uint64_t cycles() { return __builtin_ia32_rdtsc(); }

}  // namespace strobo::platform
