// SIGNAL-SAFE.
#include "unwind/compact_encoding.h"

#include <algorithm>

#include "unwind/processor.h"

namespace strobo::unwind {
namespace {

uint32_t bits_of(uint32_t encoding, unsigned at, unsigned width) { return encoding >> at & ((1U << width) - 1); }

uint32_t mode_of(uint32_t encoding) { return bits_of(encoding, 24, 4); }

CompactFrame escape_to_dwarf(uint32_t encoding) {
  return {.mode = CompactFrame::kDwarf, .offset = bits_of(encoding, 0, 24)};
}

}  // namespace

namespace x86 {
namespace {

// rbx, r12 to r15, rbp. The encodings count them from 1.
constexpr std::array<uint8_t, 6> kSavedRegisters = {3, 12, 13, 14, 15, 6};

// Five slots in a row hold a register each, or none.
CompactFrame decode_framed(uint32_t encoding) {
  CompactFrame frame{.mode = CompactFrame::kFramePointer, .size = 16};
  const int lowest = -16 - 8 * static_cast<int>(bits_of(encoding, 16, 8));
  for (unsigned i = 0; i < 5; ++i) {
    const uint32_t code = bits_of(encoding, 3 * i, 3);
    const int slot = lowest + 8 * static_cast<int>(i);
    if (code == 0) continue;
    if (code >= kSavedRegisters.size() || slot >= -16) return {};
    frame.slots[kSavedRegisters[code - 1]] = static_cast<int16_t>(slot);
  }
  frame.slots[RegisterNumbers::kFp] = -16;
  frame.slots[RegisterNumbers::kPc] = -8;
  return frame;
}

// The order of the pushes is a number whose digits each choose among the registers that are left.
CompactFrame with_pushes(CompactFrame frame, uint32_t encoding) {
  const uint32_t count = bits_of(encoding, 10, 3);
  if (count > kSavedRegisters.size()) return {};
  uint32_t order = bits_of(encoding, 0, 10);
  std::array<uint32_t, 6> digits{};
  for (uint32_t i = count; i-- > 0; order /= 6 - i) digits[i] = order % (6 - i);
  if (order != 0) return {};
  std::array<uint8_t, 6> left = kSavedRegisters;
  for (uint32_t i = 0; i < count; ++i) {
    frame.slots[left[digits[i]]] = static_cast<int16_t>(-8 - 8 * static_cast<int>(count - i));
    std::shift_left(left.begin() + digits[i], left.end(), 1);
  }
  frame.slots[RegisterNumbers::kPc] = -8;
  return frame;
}

}  // namespace

CompactFrame decode_compact(uint32_t encoding) {
  const uint32_t amount = bits_of(encoding, 16, 8);
  switch (mode_of(encoding)) {
    case 1:
      return decode_framed(encoding);
    case 2:
      return amount == 0 ? CompactFrame{} : with_pushes({CompactFrame::kFrameless, 8 * amount}, encoding);
    case 3:
      return with_pushes({CompactFrame::kSizeInCode, 8 * bits_of(encoding, 13, 3), amount}, encoding);
    case 4:
      return escape_to_dwarf(encoding);
    default:
      return {};
  }
}

}  // namespace x86

namespace arm64 {
namespace {

// A bit for each pair from x19 and x20 on. They lie from `top` downwards, above any vector registers.
CompactFrame with_pairs(CompactFrame frame, uint32_t encoding, int16_t top) {
  for (unsigned number = 19; number < RegisterNumbers::kFp; ++number) {
    if (bits_of(encoding, (number - 19) / 2, 1) != 0) frame.slots[number] = top -= 8;
  }
  return frame;
}

}  // namespace

CompactFrame decode_compact(uint32_t encoding) {
  switch (mode_of(encoding)) {
    case 2:
      return with_pairs({CompactFrame::kFrameless, 16 * bits_of(encoding, 12, 12)}, encoding, 0);
    case 3:
      return escape_to_dwarf(encoding);
    case 4: {
      CompactFrame frame = with_pairs({CompactFrame::kFramePointer, 16}, encoding, -16);
      frame.slots[RegisterNumbers::kFp] = -16;
      frame.slots[RegisterNumbers::kLink] = -8;
      return frame;
    }
    default:
      return {};
  }
}

}  // namespace arm64
}  // namespace strobo::unwind
