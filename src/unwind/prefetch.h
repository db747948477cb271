// A hint that memory will soon be read. It cannot fault. SIGNAL-SAFE.
#pragma once

#include <cstdint>

namespace strobo::unwind {

inline void prefetch([[maybe_unused]] uint64_t address) {
#if defined(__GNUC__) || defined(__clang__)
  __builtin_prefetch(reinterpret_cast<const void*>(address));
#endif
}

}  // namespace strobo::unwind
