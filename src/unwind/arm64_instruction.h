// Decodes arm64 instructions just far enough to follow control flow, and what happens to sp, x29 and x30. SIGNAL-SAFE.
#pragma once

#include <cstdint>

#include "unwind/module_reader.h"
#include "unwind/processor.h"

namespace strobo::unwind::arm64 {

constexpr uint64_t kInstructionSize = 4;
constexpr uint8_t kFp = RegisterNumbers::kFp, kLink = RegisterNumbers::kLink, kSp = RegisterNumbers::kSp;
constexpr uint8_t kNoRegister = 32;  // Also the zero register.

enum class Effect : uint8_t {
  kInvalid,      // Not an instruction, or not readable.
  kOverwrite,    // `first` and `second` get values that are not followed.
  kAdd,          // first = base + value
  kAddRegister,  // first = base + second * value
  kConstant,     // first = value
  kUpperHalf,    // Bits 16 to 31 of `first` become those of `value`.
  kLoad,         // `first` and `second` are the words at base + value.
  kStore,
  // Below, `value` is the distance to the target, or `base` holds the target.
  kCall,
  kCallIndirect,
  kBranch,
  // Control does not pass from these to the next instruction.
  kJump,
  kJumpIndirect,
  kReturn,
  kTrap,
};

struct Instruction {
  Effect effect = Effect::kInvalid;
  uint8_t first = kNoRegister, second = kNoRegister, base = kNoRegister;
  int32_t value = 0;
  int32_t writeback = 0;  // Added to `base` afterwards.

  bool is_call() const { return effect == Effect::kCall || effect == Effect::kCallIndirect; }
  bool is_plain() const { return effect != Effect::kInvalid && effect < Effect::kCall; }
  bool ends_block() const { return effect >= Effect::kJump; }
  uint64_t target(uint64_t address) const { return address + static_cast<uint64_t>(value); }

  bool loads(uint8_t number) const { return effect == Effect::kLoad && (first == number || second == number); }
  bool stores(uint8_t number) const { return effect == Effect::kStore && (first == number || second == number); }
  // Other than by a call or a write-back.
  bool sets(uint8_t number) const {
    if (!is_plain() || effect == Effect::kStore) return false;
    return first == number || (second == number && effect != Effect::kAddRegister);
  }
  bool sets_fp_from_sp() const { return effect == Effect::kAdd && first == kFp && base == kSp; }

  // By how much it lowers sp, if by a constant.
  int64_t growth() const {
    if (base != kSp) return 0;
    return effect == Effect::kAdd && first == kSp ? -int64_t{value} : -int64_t{writeback};
  }
  // Whether only an epilogue would do it.
  bool leaves_frame() const { return growth() < 0 || (base == kSp && loads(kLink)); }
};

Instruction decode(uint32_t word);

// 0, which is never an instruction, if it cannot be read.
inline uint32_t word_at(ModuleReader& code, uint64_t address) {
  uint32_t word = 0;
  return address % kInstructionSize == 0 && code.read(address, word) ? word : 0;
}

inline Instruction decode(ModuleReader& code, uint64_t address) { return decode(word_at(code, address)); }

}  // namespace strobo::unwind::arm64
