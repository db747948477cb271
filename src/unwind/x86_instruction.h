// Decodes x86-64 instructions just far enough to follow control flow, rsp and rbp. SIGNAL-SAFE.
#pragma once

#include <cstddef>
#include <cstdint>

#include "unwind/module_reader.h"

namespace strobo::unwind::x86 {

enum class Effect : uint8_t {
  kInvalid,  // Not an instruction, or not readable.
  kNone,
  kPadding,  // A no-op.
  kPush,
  kPop,
  kPushFp,
  kPopFp,
  kAddToSp,    // rsp += value
  kSpFromFp,   // rsp = rbp + value
  kLeave,      // rsp = rbp, then pop rbp
  kClobberSp,  // Any other change.
  kFpFromSp,   // rbp = rsp + value
  kLoadFp,     // rbp = [rsp + value]
  kStoreFp,    // [rsp + value] = rbp
  kClobberFp,
  kSystemCall,
  // Below, `value` is the distance from the instruction's end to the target, or to the slot that holds the target.
  kCall,
  kCallThroughSlot,
  kCallIndirect,
  kBranch,
  // Control does not pass from these to the next instruction.
  kJump,
  kJumpThroughSlot,
  kJumpIndirect,
  kReturn,
  kTrap,
};

struct Instruction {
  Effect effect = Effect::kInvalid;
  uint8_t size = 0;
  int32_t value = 0;

  // By how much it lowers rsp, if by a constant.
  int64_t growth() const {
    if (effect == Effect::kPush || effect == Effect::kPushFp) return 8;
    if (effect == Effect::kPop || effect == Effect::kPopFp) return -8;
    return effect == Effect::kAddToSp ? -int64_t{value} : 0;
  }
  bool is_call() const { return effect >= Effect::kCall && effect <= Effect::kCallIndirect; }
  bool ends_block() const { return effect >= Effect::kJump; }
  uint64_t target(uint64_t address) const { return address + size + static_cast<uint64_t>(value); }
};

constexpr size_t kMaxInstructionSize = 15;

Instruction decode(Bytes bytes);

inline Instruction decode(ModuleReader& code, uint64_t address) {
  return decode(code.view(address, kMaxInstructionSize));
}

}  // namespace strobo::unwind::x86
