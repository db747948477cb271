// SIGNAL-SAFE.
#include "unwind/x86_function.h"

#include <algorithm>
#include <array>
#include <cstddef>

#include "unwind/x86_idioms.h"
#include "unwind/x86_instruction.h"

namespace strobo::unwind::x86 {
namespace {

constexpr int kLongestOpening = 64;  // Instructions.
constexpr uint64_t kLongestSweep = 8 << 10;
// Frame sizes are wanted mostly for blocked threads, which the sweep does not hold up.
constexpr uint64_t kLongestFrameSweep = 64 << 10;

// Whether the instruction at `address` points rbp at a copy of the caller's rbp, made just before.
bool sets_frame_pointer(ModuleReader& code, uint64_t address) {
  const Instruction set = decode(code, address);
  if (set.effect != Effect::kFpFromSp) return false;
  // Go stores rbp with an instruction of the same shape.
  const Instruction store = decode(code, address - set.size);
  if (store.effect == Effect::kStoreFp && store.value == set.value) return true;
  // Compilers may schedule other work between the push and the move.
  for (uint64_t push = address - 1; set.value == 0 && address - push <= 32; --push) {
    if (decode(code, push).effect != Effect::kPushFp) continue;
    uint64_t next = push + 1;
    while (next < address && decode(code, next).effect == Effect::kNone) next += decode(code, next).size;
    if (next == address) return true;
  }
  return false;
}

// The nearest such instruction before `pc`; 0 if there is none.
uint64_t find_prologue_before(ModuleReader& code, uint64_t pc) {
  for (uint64_t address = pc - 3; pc - address < kLongestSweep; --address) {
    std::array<uint8_t, 3> bytes{};
    if (!code.read(address, bytes)) break;
    const bool names_rbp = bytes[2] == 0xe5 || (bytes[2] & 0x3f) == 0x2c;
    if (bytes[0] == 0x48 && names_rbp && sets_frame_pointer(code, address)) return address;
  }
  return 0;
}

// Follows the depth of the stack through a function, in the order of its addresses.
class DepthTracker {
 public:
  DepthTracker(ModuleReader& code, int64_t depth) : code_(code), depth_(depth) {}

  // False if the depth cannot be known from here on, or the code shows that it was wrong.
  bool pass(uint64_t address, Instruction instruction) {
    if (!track(address, instruction)) return false;
    if (instruction.ends_block()) depth_ = body_depth_;
    for (const Mark& mark : marks_) {
      if (mark.address == static_cast<uint32_t>(address + instruction.size)) depth_ = mark.depth;
    }
    return depth_ >= 0 && depth_ <= INT32_MAX / 2;
  }

  FrameSize size() const {
    FrameSize size{.below_entry = static_cast<int32_t>(depth_)};
    if (fp_depth_) size.below_fp = static_cast<int32_t>(depth_ - *fp_depth_);
    return size;
  }

 private:
  bool track(uint64_t address, Instruction instruction) {
    depth_ += instruction.growth();
    if (instruction.growth() > 8) last_growth_ = address;
    switch (instruction.effect) {
      case Effect::kFpFromSp:
        if (!fp_depth_) fp_depth_ = depth_ - instruction.value;
        return true;
      case Effect::kSpFromFp:
      case Effect::kLeave:
        if (fp_depth_) depth_ = *fp_depth_ - (instruction.effect == Effect::kLeave ? 8 : instruction.value);
        return fp_depth_.has_value();
      case Effect::kBranch:
      case Effect::kJump:
      case Effect::kJumpIndirect:
        return track_jump(address, instruction);
      case Effect::kReturn:
        return depth_ == 0;
      case Effect::kClobberSp:
      case Effect::kInvalid:
        return false;
      default:
        if (instruction.is_call() && body_depth_ == 0) body_depth_ = depth_;
        return true;
    }
  }

  bool track_jump(uint64_t address, Instruction jump) {
    const uint64_t target = jump.target(address);
    if (jump.effect == Effect::kBranch && target == last_growth_ && depth_ - body_depth_ >= kProbeStep) {
      const uint32_t size = probed_size(code_, target);
      if (size == 0) return false;
      depth_ += size - kProbeStep;
    }
    // A plain jump may lead to a shared call with its arguments pushed, or to a shared epilogue.
    if (depth_ != 0 && (jump.effect != Effect::kJump || body_depth_ == 0)) body_depth_ = depth_;
    if (jump.effect != Effect::kJumpIndirect && jump.value > 0) {
      marks_[mark_count_++ % marks_.size()] = {static_cast<uint32_t>(target), static_cast<int32_t>(depth_)};
    }
    return true;
  }

  struct Mark {
    uint32_t address;  // Its low half.
    int32_t depth;
  };

  ModuleReader& code_;
  int64_t depth_;
  int64_t body_depth_ = 0;  // Assumed for a block to which no remembered jump leads.
  uint64_t last_growth_ = 0;
  std::optional<int64_t> fp_depth_;
  size_t mark_count_ = 0;
  std::array<Mark, 16> marks_{};  // The latest forward jumps.
};

}  // namespace

Range function_from(ModuleReader& code, uint64_t start) {
  uint64_t address = start, furthest_target = start, last_block_end = start;
  bool has_frame = false, has_switch = false;
  while (address - start < kLongestSweep) {
    const Instruction instruction = decode(code, address);
    if (instruction.effect == Effect::kInvalid) break;
    if (instruction.effect == Effect::kFpFromSp && sets_frame_pointer(code, address)) {
      if (has_frame) return {start, last_block_end};  // That was the next function's prologue.
      has_frame = true;
    }
    const bool jumps = instruction.effect == Effect::kBranch || instruction.effect == Effect::kJump;
    if (jumps && instruction.target(address) - start < kLongestSweep) {
      furthest_target = std::max(furthest_target, instruction.target(address));
    }
    has_switch = has_switch || (has_frame && instruction.effect == Effect::kJumpIndirect);
    address += instruction.size;
    if (instruction.ends_block() || instruction.is_call()) last_block_end = address;
    if (instruction.ends_block() && address > furthest_target && !has_switch) break;
  }
  return {start, address};
}

bool can_jump_out(ModuleReader& code, Range function) {
  if (function.end - function.start >= kLongestSweep) return true;
  Instruction last;
  for (uint64_t address = function.start; address < function.end;) {
    const Instruction instruction = decode(code, address);
    const uint64_t target = instruction.target(address);
    switch (instruction.effect) {
      case Effect::kInvalid:
      case Effect::kJumpThroughSlot:
      case Effect::kJumpIndirect:
        return true;
      case Effect::kJump:
      case Effect::kBranch:
        if (!function.contains(target)) return true;
        break;
      case Effect::kCall:  // A retpoline jumps by calling into itself.
        if (function.contains(target) && target != function.start) return true;
        break;
      case Effect::kReturn:
        if (last.effect == Effect::kPush) return true;
        break;
      default:
        break;
    }
    if (instruction.effect != Effect::kPadding) last = instruction;
    address += instruction.size;
  }
  return !last.ends_block() && !last.is_call();  // It runs on into the next function.
}

Range framed_function_around(ModuleReader& code, uint64_t pc) {
  const uint64_t prologue = find_prologue_before(code, pc);
  if (prologue == 0) return {};
  const Range function = function_from(code, prologue);
  if (!function.contains(pc - 1)) return {};

  bool has_frame = true;
  uint64_t address = prologue;
  while (address < pc) {
    const Instruction instruction = decode(code, address);
    const Effect effect = instruction.effect;
    // A function that keeps a frame pointer has no other use for rbp, so these belong to the next one.
    if (effect == Effect::kInvalid || effect == Effect::kPushFp || effect == Effect::kClobberFp) return {};
    if (effect == Effect::kPopFp || effect == Effect::kLeave || effect == Effect::kLoadFp) has_frame = false;
    address += instruction.size;
    if (instruction.ends_block()) has_frame = address < function.end;
  }
  return address == pc && has_frame ? function : Range{};
}

Opening read_opening(ModuleReader& code, uint64_t start, uint64_t limit) {
  Opening opening{.end = start};
  for (int i = 0; i < kLongestOpening && opening.end < limit && !opening.overwrites_sp; ++i) {
    const Instruction next = decode(code, opening.end);
    const bool loops = next.effect == Effect::kBranch && next.value < 0;
    const bool restores_sp = next.effect == Effect::kSpFromFp || next.effect == Effect::kLeave;
    if (next.effect == Effect::kInvalid || next.is_call() || next.ends_block() || loops || restores_sp) break;
    if (next.effect == Effect::kClobberFp) opening.fp_overwritten_at = opening.end;
    opening.end += next.size;
    opening.depth += next.growth();
    opening.overwrites_sp = next.effect == Effect::kClobberSp;
  }
  return opening;
}

[[gnu::cold]] std::optional<FrameSize> frame_size_at(ModuleReader& code, Range function, uint64_t pc) {
  if (function.end - function.start > kLongestFrameSweep) return {};
  const Instruction first = decode(code, function.start);
  DepthTracker tracker(code, first.effect == Effect::kFpFromSp ? int64_t{first.value} + 8 : 0);
  std::optional<FrameSize> size;
  // To the very end, since a loop may lead from a later alloca back to `pc`.
  for (uint64_t address = function.start; address < function.end;) {
    const Instruction instruction = decode(code, address);
    const bool returns_here = instruction.is_call() && address + instruction.size == pc;
    if (returns_here || (address == pc && !size)) size = tracker.size();
    if (!tracker.pass(address, instruction)) return {};
    address += instruction.size;
  }
  return size;
}

}  // namespace strobo::unwind::x86
