// What the walker needs to know of each processor. CMake says which one this build is for. SIGNAL-SAFE.
#pragma once

#include <cstdint>

namespace strobo::unwind {

namespace x86 {

// rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8 to r15, rip.
struct RegisterNumbers {
  using Mask = uint32_t;
  static constexpr unsigned kCount = 17, kFp = 6, kSp = 7, kPc = 16;
};

}  // namespace x86

namespace arm64 {

// x0 to x30, sp, pc.
struct RegisterNumbers {
  using Mask = uint64_t;
  static constexpr unsigned kCount = 33, kFp = 29, kLink = 30, kSp = 31, kPc = 32;
};

}  // namespace arm64

namespace processor = STROBO_UNWIND_PROCESSOR;

}  // namespace strobo::unwind
