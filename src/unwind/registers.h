// A thread's registers, by their DWARF numbers. SIGNAL-SAFE.
#pragma once

#include <array>
#include <cstdint>

namespace strobo::unwind {

struct Registers {
  // x86-64: rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8 to r15, rip.
  static constexpr unsigned kCount = 17, kFp = 6, kSp = 7, kPc = 16;

  std::array<uint64_t, kCount> values{};
  uint32_t known = 0;  // A bit for each. Of a blocked thread, few but kSp and kPc are known.

  bool has(unsigned number) const { return number < kCount && (known >> number & 1) != 0; }
  void set(unsigned number, uint64_t value) {
    values[number] = value;
    known |= 1U << number;
  }
};

}  // namespace strobo::unwind
