#include "unwind/transfer.h"

#include "unwind/stack_reader.h"

namespace strobo::unwind {

[[gnu::no_sanitize_address]] Transfer transfer_by(uint64_t last_pc, uint64_t last_sp, const Registers& registers) {
  const auto* last = reinterpret_cast<const uint8_t*>(last_pc);
  if (last[0] == 0x0f && last[1] == 0x05) return {Transfer::kSystemCall};
  if (last[0] == 0xc3 || (last[0] == 0xf3 && last[1] == 0xc3)) return {Transfer::kReturn};
  const uint64_t pc = registers.values[Registers::kPc], sp = registers.values[Registers::kSp], top = load_word(sp);
  return sp == last_sp - 8 && top - last_pc - 2 < 14 && pc - last_pc > 1 ? Transfer{Transfer::kCall, top} : Transfer{};
}

}  // namespace strobo::unwind
