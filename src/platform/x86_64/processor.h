// What differs between processors, on x86-64. SIGNAL-SAFE.
#pragma once

#include <cstddef>
#include <cstdint>

#include "platform/compiler.h"

namespace strobo::platform {

// The second of each is what a call with three strobo_texts after a pointer pushes on its caller's stack.
#ifdef _WIN32
inline uint64_t cycles() { return __rdtsc(); }
constexpr size_t kStackBytesOfThreeTexts = 0;
#else
inline uint64_t cycles() { return __builtin_ia32_rdtsc(); }
constexpr size_t kStackBytesOfThreeTexts = 16;
#endif

// Tells which frame has called the function that has called a hook. Here its return address is enough.
struct CallerLink {
  static CallerLink in_hook() { return {}; }

  // `frame` has the `sp` and, as `key`, the return address of a frame that may be gone. `load` reads a word of the
  // stack, which is mapped from `callee_sp` to `stack_end` and holds `frame.sp`.
  static bool leads_to(const auto& frame, uint64_t /*callee_sp*/, uint64_t returns_to, uint64_t /*stack_end*/,
                       auto load) {
    return load(frame.sp - 8) == returns_to;
  }
};

}  // namespace strobo::platform
