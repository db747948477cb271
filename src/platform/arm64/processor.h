// What differs between processors, on arm64. x86_64/processor.h says what each is for. SIGNAL-SAFE.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

namespace strobo::platform {

// The counter runs at anything from 1 MHz to 1 GHz. This scales it to between 2 and 4.3 GHz, as callers expect.
inline uint64_t cycles() {
  uint64_t count = 0, frequency = 0;
  asm volatile("mrs %0, cntvct_el0" : "=r"(count));
  asm("mrs %0, cntfrq_el0" : "=r"(frequency));
  return count << std::countl_zero(static_cast<uint32_t>(frequency));
}

constexpr size_t kStackBytesOfThreeTexts = 0;

// A call leaves nothing on the stack, so this follows the frame records. In code that keeps none it finds no caller.
struct CallerLink {
  __attribute__((always_inline)) static CallerLink in_hook() {
    return {*static_cast<const uint64_t*>(__builtin_frame_address(0))};
  }

  bool leads_to(const auto& frame, uint64_t callee_sp, uint64_t /*returns_to*/, uint64_t stack_end, auto load) const {
    if (record < callee_sp || record > frame.sp - kRecordSize) return false;
    const uint64_t outer = load(record);
    return outer >= frame.sp && outer <= stack_end - kRecordSize && without_signature(load(outer + 8)) == frame.key;
  }

  uint64_t record;  // The callee's: its caller's x29, and its own return address.

 private:
  static constexpr uint64_t kRecordSize = 16;

  static uint64_t without_signature(uint64_t address) {
    register uint64_t link asm("x30") = address;
    asm("hint 7" : "+r"(link));  // xpaclri, or nothing where there is no pointer authentication.
    return link;
  }
};

}  // namespace strobo::platform
