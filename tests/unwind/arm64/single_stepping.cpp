// A program cannot ask this processor for single steps. So each instruction is run in a slot of its own with a
// breakpoint after it, or is emulated if it depends on where it lies. The code itself is never changed.
#include "unwind/single_stepping.h"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdlib>
#include <cstring>

#include "unwind/transfer.h"

namespace strobo::unwind {
namespace {

constexpr uint32_t kBreakpoint = 0xd4200000, kStartBreakpoint = 0xd4200020;

template <typename T>
T value_at(uint64_t address) {
  T value;
  std::memcpy(&value, reinterpret_cast<const void*>(address), sizeof value);
  return value;
}

// A branch in a slot leads to the second breakpoint.
struct alignas(32) Slot {
  std::array<uint32_t, 4> code;
  uint64_t address;
  uint64_t operand;  // The true target of a branch, or a copy of a literal.
};

constexpr size_t kSlots = 1 << 16;
Slot* const slots = static_cast<Slot*>(
    mmap(nullptr, kSlots * sizeof(Slot), PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));

uint64_t slot_for(uint64_t address, uint32_t word, uint64_t operand) {
  size_t index = address / 4 % kSlots;
  while (slots[index].address != 0 && slots[index].address != address) index = (index + 1) % kSlots;
  Slot& slot = slots[index];
  if (slot.code[0] != word || slot.operand != operand) {
    slot = {{word, kBreakpoint, kBreakpoint}, address, operand};
    __builtin___clear_cache(reinterpret_cast<char*>(&slot), reinterpret_cast<char*>(&slot + 1));
  }
  return reinterpret_cast<uint64_t>(&slot);
}

int64_t signed_field(uint32_t word, int at, int width) {
  return static_cast<int32_t>(word << (32 - at - width)) >> (32 - width);
}

bool is_call(uint32_t word) { return word >> 26 == 0x25 || (word & 0xfffffc1f) == 0xd63f0000; }

// False if the instruction is left for the processor, in a slot.
bool emulate(mcontext_t& state) {
  const uint64_t pc = state.pc;
  auto word = value_at<uint32_t>(pc);
  const auto set = [&](uint32_t number, uint64_t value) {
    if (number % 32 != 31) state.regs[number % 32] = value;
  };
  state.pc += 4;
  if ((word & 0x7c000000) == 0x14000000) {  // b, bl
    state.pc = pc + signed_field(word, 0, 26) * 4;
  } else if ((word & 0xff9ffc1f) == 0xd61f0000) {  // br, blr, ret
    state.pc = state.regs[word >> 5 & 31];
  } else if ((word & 0x1f000000) == 0x10000000) {  // adr, adrp
    const int64_t distance = signed_field(word, 5, 19) * 4 + (word >> 29 & 3);
    set(word, word >> 31 != 0 ? pc - pc % 4096 + distance * 4096 : pc + distance);
  } else if ((word & 0x3b000000) == 0x18000000) {  // ldr of a literal
    const uint64_t literal = pc + signed_field(word, 5, 19) * 4;
    if (word >> 26 == 0x27) std::abort();  // 16 bytes.
    state.pc = slot_for(pc, (word & 0xff00001f) | offsetof(Slot, operand) / 4 << 5, value_at<uint64_t>(literal));
    return false;
  } else {
    const bool is_long_branch = (word & 0x7e000000) == 0x34000000 || (word & 0xff000000) == 0x54000000;
    const int width = is_long_branch ? 19 : (word & 0x7e000000) == 0x36000000 ? 14 : 0;
    const uint64_t target = width == 0 ? 0 : pc + signed_field(word, 5, width) * 4;
    if (width != 0) word = (word & ~(((1U << width) - 1) << 5)) | 2 << 5;
    // A trap makes every exclusive store fail, so it becomes a plain one. Only one thread runs.
    if ((word & 0x3fe00000) == 0x08000000) {
      set(word >> 16, 0);
      word = (word & 0xc00003ff) | 0x089ffc00;
    }
    state.pc = slot_for(pc, word, target);
    return false;
  }
  if (is_call(word)) state.regs[30] = pc + 4;
  return true;
}

}  // namespace

Registers registers_of(const ucontext_t& context) {
  Registers registers;
  for (unsigned i = 0; i <= Registers::kLink; ++i) registers.set(i, context.uc_mcontext.regs[i]);
  registers.set(Registers::kSp, context.uc_mcontext.sp);
  registers.set(Registers::kPc, context.uc_mcontext.pc);
  return registers;
}

Transfer transfer_by(uint64_t last_pc, uint64_t /*last_sp*/, const Registers& /*registers*/) {
  const auto word = value_at<uint32_t>(last_pc);
  if (is_call(word)) return {Transfer::kCall, last_pc + 4};
  if ((word & 0xfffffc1f) == 0xd65f0000) return {Transfer::kReturn};
  return {word == 0xd4000001 ? Transfer::kSystemCall : Transfer::kNone};
}

[[gnu::noinline]] void SingleStepping::start() { asm volatile("brk #1"); }

[[gnu::noinline]] void SingleStepping::stop() { asm volatile("nop"); }

void SingleStepping::on_trap(ucontext_t& context) {
  mcontext_t& state = context.uc_mcontext;
  if (const uint64_t offset = state.pc - reinterpret_cast<uint64_t>(slots); offset < kSlots * sizeof(Slot)) {
    const Slot& slot = slots[offset / sizeof(Slot)];
    state.pc = offset % sizeof(Slot) == 4 ? slot.address + 4 : slot.operand;
  } else if (value_at<uint32_t>(state.pc) == kStartBreakpoint) {
    state.pc += 4;
  } else {
    return on_step_(context);
  }
  do {
    if (state.pc == reinterpret_cast<uint64_t>(&stop)) return;
    on_step_(context);
  } while (emulate(state));
}

}  // namespace strobo::unwind
