// What the walker needs to know of each processor. CMake says which one this build is for. SIGNAL-SAFE.
#pragma once

#include <array>
#include <cstdint>

namespace strobo::unwind {

namespace x86 {

// rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8 to r15, rip.
struct RegisterNumbers {
  using Mask = uint32_t;
  static constexpr unsigned kCount = 17, kFp = 6, kSp = 7, kPc = 16;
  static constexpr unsigned kLink = kCount;  // There is none, so it is never known.
};

constexpr uint64_t kSystemCallSize = 2, kPushedByCall = 8;

// Where Linux puts each register, in words from a signal trampoline's stack pointer.
constexpr std::array<uint8_t, RegisterNumbers::kCount> kSignalFrameSlots = {18, 17, 19, 16, 14, 13, 15, 20, 5,
                                                                            6,  7,  8,  9,  10, 11, 12, 21};
constexpr uint64_t signal_frame_slot(unsigned number) { return kSignalFrameSlots[number]; }

constexpr uint64_t address_mask() { return UINT64_MAX; }

// A return address lies just below the caller's stack pointer, so a frame needs no room to say where.
struct ReturnPlace {
  static constexpr int32_t return_offset() { return 0; }
  void set_return_offset(int32_t /*offset*/) {}
};

}  // namespace x86

namespace arm64 {

// x0 to x30, sp, pc.
struct RegisterNumbers {
  using Mask = uint64_t;
  static constexpr unsigned kCount = 33, kFp = 29, kLink = 30, kSp = 31, kPc = 32;
};

constexpr uint64_t kSystemCallSize = 4, kPushedByCall = 0;

// They come after a siginfo_t and the start of a ucontext_t.
constexpr uint64_t signal_frame_slot(unsigned number) { return 39 + number; }

// The bits of a return address that are not its signature.
uint64_t address_mask();

// As Rule::return_offset.
class ReturnPlace {
 public:
  int32_t return_offset() const { return offset_; }
  void set_return_offset(int32_t offset) { offset_ = offset; }

 private:
  int32_t offset_ = 0;
};

}  // namespace arm64

namespace processor = STROBO_UNWIND_PROCESSOR;

// Whether a call leaves its return address in a register, which the callee may save anywhere in its frame.
constexpr bool kHasLink = processor::RegisterNumbers::kLink < processor::RegisterNumbers::kCount;

}  // namespace strobo::unwind
