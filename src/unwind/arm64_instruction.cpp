// SIGNAL-SAFE.
#include "unwind/arm64_instruction.h"

namespace strobo::unwind::arm64 {
namespace {

constexpr Instruction kNothing{.effect = Effect::kOverwrite};

// The fields of one instruction.
struct Word {
  uint32_t bits;

  bool matches(uint32_t mask, uint32_t pattern) const { return (bits & mask) == pattern; }
  bool bit(unsigned at) const { return (bits >> at & 1) != 0; }
  int32_t field(unsigned at, unsigned width) const { return static_cast<int32_t>(bits >> at & ((1U << width) - 1)); }
  int32_t signed_field(unsigned at, unsigned width) const {
    return static_cast<int32_t>(bits << (32 - at - width)) >> (32 - width);
  }
  // The number 31 is sp in some places, and the zero register in the others.
  uint8_t or_sp(unsigned at) const { return static_cast<uint8_t>(field(at, 5)); }
  uint8_t or_zero(unsigned at) const { return or_sp(at) == kSp ? kNoRegister : or_sp(at); }
};

Instruction overwrite(uint8_t first, uint8_t second = kNoRegister) { return {Effect::kOverwrite, first, second}; }

Instruction decode_move_wide(Word word) {
  const int32_t operation = word.field(29, 2), half = word.field(21, 2), bits = word.field(5, 16);
  const bool is_small = half == 0 || (half == 1 && bits < 0x4000);
  if (is_small && operation == 2)
    return {.effect = Effect::kConstant, .first = word.or_zero(0), .value = bits << 16 * half};
  if (is_small && operation == 3 && half == 1) {
    return {.effect = Effect::kUpperHalf, .first = word.or_zero(0), .value = bits << 16};
  }
  return overwrite(word.or_zero(0));
}

Instruction decode_immediate(Word word) {
  switch (word.field(23, 3)) {
    case 2: {  // add, sub
      if (word.bit(29)) return overwrite(word.or_zero(0));
      if (!word.bit(31)) return overwrite(word.or_sp(0));
      const int32_t amount = word.field(10, 12) << (word.bit(22) ? 12 : 0);
      return {Effect::kAdd, word.or_sp(0), kNoRegister, word.or_sp(5), word.bit(30) ? -amount : amount};
    }
    case 3:  // addg, subg
      return overwrite(word.bit(22) ? word.or_zero(0) : word.or_sp(0));
    case 4:  // and, orr, eor, ands
      return overwrite(word.field(29, 2) == 3 ? word.or_zero(0) : word.or_sp(0));
    case 5:
      return decode_move_wide(word);
    default:
      return overwrite(word.or_zero(0));
  }
}

Instruction decode_control(Word word) {
  const auto relative = [](Effect effect, int32_t words) { return Instruction{.effect = effect, .value = words * 4}; };
  if (word.matches(0x7c000000, 0x14000000)) {
    return relative(word.bit(31) ? Effect::kCall : Effect::kJump, word.signed_field(0, 26));
  }
  if (word.matches(0x7e000000, 0x34000000) || word.matches(0xff000000, 0x54000000)) {  // cbz, b.cond
    return relative(Effect::kBranch, word.signed_field(5, 19));
  }
  if (word.matches(0x7e000000, 0x36000000)) return relative(Effect::kBranch, word.signed_field(5, 14));  // tbz
  if (word.matches(0xffe0001f, 0xd4000001)) return overwrite(0, 1);                                      // svc
  if (word.matches(0xff000000, 0xd4000000)) return {Effect::kTrap};
  // mrs. The hints are here too: bti, and those that sign x30 or check it, which leave its address as it is.
  if (word.matches(0xffc00000, 0xd5000000)) return word.bit(21) ? overwrite(word.or_zero(0)) : kNothing;
  if (word.matches(0xfeff0000, 0xd61f0000)) return {.effect = Effect::kJumpIndirect, .base = word.or_zero(5)};
  if (word.matches(0xfeff0000, 0xd63f0000)) return {.effect = Effect::kCallIndirect, .base = word.or_zero(5)};
  if (word.matches(0xffff0000, 0xd65f0000)) {
    return {.effect = Effect::kReturn, .base = word.bit(11) ? kLink : word.or_zero(5)};  // retaa names no register.
  }
  return {};
}

// One or two registers, at a base and a constant. `indexing` is 1 for after the access, and 3 for before it.
Instruction access(Word word, bool is_load, bool of_words, uint8_t second, int32_t offset, int32_t indexing) {
  Instruction result{is_load ? Effect::kLoad : Effect::kStore, word.or_zero(0), second, word.or_sp(5)};
  result.value = indexing == 1 ? 0 : offset;
  result.writeback = indexing % 2 == 1 ? offset : 0;
  const bool is_vector = word.bit(26);
  if (is_vector || !of_words) result.effect = Effect::kOverwrite;
  if (is_vector || (!of_words && !is_load)) result.first = result.second = kNoRegister;
  return result;
}

Instruction decode_memory(Word word) {
  const int32_t size = word.field(30, 2), operation = word.field(22, 2);
  const bool is_vector = word.bit(26);
  if (word.matches(0x3a000000, 0x28000000)) {  // ldp, stp
    const int32_t scale = is_vector ? 4 << size : size == 2 ? 8 : size == 1 && !word.bit(22) ? 16 : 4;
    return access(word, word.bit(22), size == 2, word.or_zero(10), word.signed_field(15, 7) * scale, word.field(23, 2));
  }
  const bool is_load = operation != 0 && !(size == 3 && operation == 2);  // The latter is a prefetch.
  const bool of_words = size == 3 && operation < 2;
  if (word.matches(0x3b000000, 0x39000000)) {
    return access(word, is_load, of_words, kNoRegister, word.field(10, 12) << size, 0);
  }
  if (word.matches(0x3b200000, 0x38000000)) {
    return access(word, is_load, of_words, kNoRegister, word.signed_field(12, 9), word.field(10, 2));
  }
  if (word.matches(0xbe800000, 0x0c800000)) return overwrite(word.or_sp(5));  // ld1 and its kin, with write-back.
  if (is_vector) return kNothing;
  if (word.matches(0x3b200c00, 0x38200800)) return is_load ? overwrite(word.or_zero(0)) : kNothing;  // Two registers.
  if (word.matches(0x3f000000, 0x08000000)) {  // Exclusive and ordered accesses, and cas. Unused fields are all ones.
    if (word.or_zero(16) != kNoRegister) return overwrite(word.or_zero(16));
    return word.bit(22) ? overwrite(word.or_zero(0), word.or_zero(10)) : kNothing;
  }
  if (word.matches(0xff200400, 0xd9200400)) return overwrite(word.or_sp(5));  // stg, with write-back.
  return overwrite(word.or_zero(0));
}

Instruction decode_registers(Word word) {
  if (word.matches(0xffe0ffe0, 0xaa0003e0))
    return {Effect::kAdd, word.or_zero(0), kNoRegister, word.or_zero(16)};  // mov
  if (word.matches(0xbfe0fc00, 0x8b206000)) {  // add and sub, in the form that can name sp.
    return {Effect::kAddRegister, word.or_sp(0), word.or_zero(16), word.or_sp(5), word.bit(30) ? -1 : 1};
  }
  if (word.matches(0x3fe00000, 0x0b200000)) return overwrite(word.or_sp(0));
  if (word.matches(0xffff0000, 0xdac10000) || word.matches(0x1fe00000, 0x1a400000)) return kNothing;  // pacia, ccmp
  return overwrite(word.or_zero(0));
}

Instruction decode_vector(Word word) {
  const int32_t conversion = word.field(16, 3);
  const bool converts = word.matches(0x5f20fc00, 0x1e200000) || word.matches(0x5f200000, 0x1e000000);
  const bool converts_to_integer = converts && conversion != 2 && conversion != 3 && conversion != 7;
  return converts_to_integer || word.matches(0xbfe0ec00, 0x0e002c00) ? overwrite(word.or_zero(0)) : kNothing;  // umov
}

Instruction decode_scalable(Word word) {
  if (word.matches(0xffa0f800, 0x04205000)) return overwrite(word.or_sp(0));                         // addvl, addpl
  const bool counts = word.matches(0xff20e000, 0x0420e000) || word.matches(0xfffff800, 0x04bf5000);  // cntd, rdvl
  return counts ? overwrite(word.or_zero(0)) : kNothing;
}

}  // namespace

Instruction decode(uint32_t word) {
  const Word fields{word};
  if (fields.matches(0x1c000000, 0x10000000)) return decode_immediate(fields);
  if (fields.matches(0x1c000000, 0x14000000)) return decode_control(fields);
  if (fields.matches(0x0a000000, 0x08000000)) return decode_memory(fields);
  if (fields.matches(0x0e000000, 0x0a000000)) return decode_registers(fields);
  if (fields.matches(0x0e000000, 0x0e000000)) return decode_vector(fields);
  if (fields.matches(0x1e000000, 0x04000000)) return decode_scalable(fields);
  return {};
}

}  // namespace strobo::unwind::arm64
