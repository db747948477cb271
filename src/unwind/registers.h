// A thread's registers, by their DWARF numbers. SIGNAL-SAFE.
#pragma once

#include <array>
#include <cstdint>

#include "unwind/processor.h"

namespace strobo::unwind {

struct Registers : processor::RegisterNumbers {
  static constexpr Mask kAll = (Mask{1} << kCount) - 1;

  std::array<uint64_t, kCount> values{};
  Mask known = 0;  // A bit for each. Of a blocked thread, few but kSp and kPc are known.

  bool has(unsigned number) const { return number < kCount && (known >> number & 1) != 0; }
  void set(unsigned number, uint64_t value) {
    values[number] = value;
    known |= Mask{1} << number;
  }
  // The call that a caller is in has overwritten it.
  void forget_link() {
    if (kHasLink) known &= ~(Mask{1} << kLink);
  }
};

}  // namespace strobo::unwind
