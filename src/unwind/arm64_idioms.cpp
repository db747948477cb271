// SIGNAL-SAFE.
#include "unwind/arm64_idioms.h"

#include <initializer_list>

#include "unwind/arm64_instruction.h"

namespace strobo::unwind::arm64 {
namespace {

struct Pattern {
  uint32_t bits, mask = UINT32_MAX;
};

constexpr Pattern kSystemCall{0xd4000001}, kCall{0x94000000, 0xfc000000}, kJump{0x14000000, 0xfc000000};
constexpr Pattern kLandingPad{0xd503245f};               // bti c
constexpr Pattern kScratchPage{0x90000010, 0x9f00001e};  // adrp x16 or x17
constexpr Pattern kHint{0xd503201f, 0xfffff01f};

bool matches(ModuleReader& code, uint64_t address, std::initializer_list<Pattern> patterns) {
  for (const Pattern pattern : patterns) {
    if ((word_at(code, address) & pattern.mask) != pattern.bits) return false;
    address += kInstructionSize;
  }
  return true;
}

// Where the sequence starts, if `pc` is at one of its instructions from the `first` on; else 0.
uint64_t start_around(ModuleReader& code, uint64_t pc, std::initializer_list<Pattern> patterns, uint64_t first = 0) {
  for (uint64_t i = first; i < patterns.size(); ++i) {
    if (matches(code, pc - i * kInstructionSize, patterns)) return pc - i * kInstructionSize;
  }
  return 0;
}

bool is_scratch(uint8_t number) { return number == 16 || number == 17; }

}  // namespace

uint64_t slot_of_stub(ModuleReader& code, uint64_t address) {
  if (matches(code, address, {kLandingPad})) address += kInstructionSize;
  if (!matches(code, address, {kScratchPage})) return 0;
  const uint32_t adrp = word_at(code, address);
  const int64_t pages = int64_t{static_cast<int32_t>(adrp << 8) >> 13} * 4 + (adrp >> 29 & 3);
  uint64_t slot = address - address % 4096 + static_cast<uint64_t>(pages * 4096);

  // The low bits are in the load, or in an addition before it.
  Instruction next = decode(code, address += kInstructionSize);
  if (next.effect == Effect::kAdd && is_scratch(next.first)) {
    slot += static_cast<uint64_t>(next.value);
    next = decode(code, address += kInstructionSize);
  }
  if (next.effect != Effect::kLoad || next.base != adrp % 32 || !is_scratch(next.first)) return 0;
  for (int i = 0; i < 3; ++i) {
    const Instruction last = decode(code, address += kInstructionSize);
    if (last.effect == Effect::kJumpIndirect && last.base == next.first)
      return slot + static_cast<uint64_t>(next.value);
    if (!last.is_plain()) break;
  }
  return 0;
}

std::optional<int32_t> pushed_by_stub(ModuleReader& code, uint64_t address) {
  if (!is_scratch(decode(code, address).base)) return {};
  for (int i = 0; i < 4 && decode(code, address -= kInstructionSize).is_plain(); ++i) {
    if (!matches(code, address, {kScratchPage})) continue;
    const Instruction before = decode(code, address - kInstructionSize);
    return before.stores(16) && before.growth() == 16 ? 16 : 0;
  }
  return {};
}

bool follows_epilogue(ModuleReader& code, uint64_t address) {
  for (int i = 0; i < 8; ++i) {
    const Instruction before = decode(code, address -= kInstructionSize);
    if (!before.is_plain()) break;
    if (before.leaves_frame()) return true;
  }
  return false;
}

bool is_signal_return(ModuleReader& code, uint64_t pc) {
  return start_around(code, pc, {{0xd2801168}, kSystemCall}) != 0;  // mov x8, #SYS_rt_sigreturn
}

bool is_context_exit(ModuleReader& code, uint64_t pc) {
  // mov x0, x19; cbnz x0, setcontext; b exit
  if (matches(code, pc, {kHint})) pc += kInstructionSize;
  const uint64_t start = start_around(code, pc, {{0xaa1303e0}, {0xb5000000, 0xff00001f}, kJump});
  if (start == 0) return false;
  const uint64_t branch = start + kInstructionSize;
  return matches(code, decode(code, branch).target(branch), {kHint, {0xaa0003e9}});  // mov x9, x0
}

bool is_fiber_exit(ModuleReader& code, uint64_t pc) {
  // The end of make_fcontext: ret; mov x0, #0; bl _exit
  // runtime.goexit: mov x0, x0; bl goexit1
  return matches(code, pc - kInstructionSize, {{0xd65f03c0}, {0xd2800000}, kCall}) ||
         matches(code, pc - kInstructionSize, {{0xaa0003e0}, kCall});
}

bool is_loader_entry(ModuleReader& code, uint64_t pc) {
  // bl _dl_init; adrp x0, _dl_fini; add x0, x0, #:lo12:_dl_fini; mov x16, x21; br x16
  return start_around(code, pc,
                      {kCall, {0x90000000, 0x9f00001f}, {0x91000000, 0xffc003ff}, {0xaa1503f0}, {0xd61f0200}}) != 0;
}

bool is_clone_return(ModuleReader& code, uint64_t pc) {
  constexpr Pattern kCompareWithZero{0xf100001f}, kIfEqual{0x54000000, 0xff00001f};
  // mov x8, #SYS_clone or #SYS_clone3
  return start_around(code, pc, {{0xd2801b88}, kSystemCall, kCompareWithZero, kIfEqual}, 2) != 0 ||
         start_around(code, pc, {{0xd2803668}, kSystemCall, kCompareWithZero, kIfEqual}, 2) != 0;
}

}  // namespace strobo::unwind::arm64
