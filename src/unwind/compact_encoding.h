// What a compact unwind encoding says of a function's body, on each processor. SIGNAL-SAFE.
#pragma once

#include <array>
#include <cstdint>

namespace strobo::unwind {

struct CompactFrame {
  enum Mode : uint8_t {
    kNone,  // Also for an encoding that is malformed.
    kFramePointer,
    kFrameless,
    kSizeInCode,  // As kFrameless, with the 32 bits that are `offset` bytes into the function added to `size`.
    kDwarf,       // The FDE is `offset` bytes into __eh_frame.
  };

  Mode mode = kNone;
  uint32_t size = 0;  // From the frame pointer or the stack pointer to the CFA.
  uint32_t offset = 0;
  std::array<int16_t, 31> slots{};  // Where each register is saved, by its DWARF number: from the CFA, or else 0.
};

namespace x86 {
CompactFrame decode_compact(uint32_t encoding);
}

namespace arm64 {
CompactFrame decode_compact(uint32_t encoding);
}

}  // namespace strobo::unwind
