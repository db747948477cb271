// SIGNAL-SAFE.
#include "unwind/arm64_function.h"

#include <algorithm>

#include "unwind/arm64_instruction.h"

namespace strobo::unwind::arm64 {
namespace {

// Frame sizes are wanted mostly for blocked threads, which the sweep does not hold up.
constexpr uint64_t kLongestFrameSweep = 64 << 10;

bool jumps_directly(const Instruction& instruction) {
  return instruction.effect == Effect::kBranch || instruction.effect == Effect::kJump;
}

// Whether it sets sp in a way that only an epilogue does, or not at all.
bool never_lowers_sp(const Instruction& instruction) {
  if (!instruction.sets(kSp)) return instruction.growth() <= 0;
  if (instruction.effect == Effect::kAdd && instruction.base == kFp) return true;
  return instruction.effect != Effect::kOverwrite && instruction.base == kSp && instruction.value >= 0;
}

}  // namespace

Range function_from(ModuleReader& code, uint64_t start) {
  uint64_t address = start, furthest_target = start;
  while (address - start < kLongestSweep) {
    const Instruction instruction = decode(code, address);
    if (instruction.effect == Effect::kInvalid) break;
    if (jumps_directly(instruction) && instruction.target(address) - start < kLongestSweep) {
      furthest_target = std::max(furthest_target, instruction.target(address));
    }
    address += kInstructionSize;
    if (instruction.ends_block() && address > furthest_target) break;
  }
  return {start, address};
}

bool can_jump_out(ModuleReader& code, Range function) {
  constexpr uint32_t kPadding = 0xd503201f;
  if (function.end - function.start >= kLongestSweep) return true;
  Instruction last;
  for (uint64_t address = function.start; address < function.end; address += kInstructionSize) {
    const uint32_t word = word_at(code, address);
    if (word == kPadding) continue;
    last = decode(word);
    if (last.effect == Effect::kInvalid || last.effect == Effect::kJumpIndirect) return true;
    if (last.effect == Effect::kReturn && last.base != kLink) return true;
    if (jumps_directly(last) && !function.contains(last.target(address))) return true;
  }
  return !last.ends_block() && !last.is_call();  // It runs on into the next function.
}

// A function that calls has saved x30, so the nearest store of it is the function's own.
uint64_t frame_record_before(ModuleReader& code, uint64_t pc) {
  Instruction fp_set;
  for (uint64_t address = pc - kInstructionSize; pc - address < kLongestSweep; address -= kInstructionSize) {
    const Instruction instruction = decode(code, address);
    if (instruction.effect == Effect::kInvalid) break;
    if (instruction.stores(kLink)) {
      const bool is_record = instruction.first == kFp && instruction.base == kSp && fp_set.sets_fp_from_sp();
      return is_record && fp_set.value == instruction.value - instruction.writeback ? address : 0;
    }
    if (!instruction.sets(kFp) || instruction.loads(kLink)) continue;
    if (fp_set.sets(kFp)) break;  // It has another use for x29.
    fp_set = instruction;
  }
  return 0;
}

std::optional<int32_t> size_below_fp(ModuleReader& code, Range function, uint64_t pc) {
  if (function.end - function.start > kLongestFrameSweep) return {};
  uint64_t address = function.start;
  while (address < pc && !decode(code, address).sets_fp_from_sp()) {
    if (address - function.start > kLongestFrameSweep) return {};
    address += kInstructionSize;
  }
  if (address >= pc) return {};

  int64_t size = decode(code, address).value;
  uint64_t last_growth = address;
  bool in_prologue = true;
  // To the very end, since a loop may lead from a later alloca back to `pc`.
  while ((address += kInstructionSize) < function.end) {
    const Instruction instruction = decode(code, address);
    if (instruction.effect == Effect::kInvalid || (instruction.sets(kFp) && !instruction.loads(kFp))) return {};
    if (in_prologue && instruction.growth() > 0) {
      size += instruction.growth();
      last_growth = address;
    } else if (!never_lowers_sp(instruction)) {
      return {};
    }
    // A large frame may be made a page at a time, by a loop.
    if (in_prologue && jumps_directly(instruction) && instruction.target(address) == last_growth) return {};
    in_prologue = in_prologue && instruction.is_plain() && !instruction.leaves_frame();
  }
  if (pc <= last_growth || size < 0 || size > INT32_MAX / 2) return {};
  return static_cast<int32_t>(size);
}

}  // namespace strobo::unwind::arm64
