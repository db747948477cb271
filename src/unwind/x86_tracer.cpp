// SIGNAL-SAFE.
#include "unwind/x86_tracer.h"

#include "unwind/x86_idioms.h"

namespace strobo::unwind::x86 {

Tracer::Value Tracer::Value::plus(int64_t distance) const {
  constexpr int64_t kLargestFrame = 1 << 30;
  const int64_t sum = offset + distance;
  if (base == kUnknown || loaded || sum < -kLargestFrame || sum > kLargestFrame) return {};
  return {base, false, static_cast<int32_t>(sum)};
}

Rule Tracer::trace(ModuleReader& code, uint64_t pc, const Options& options) {
  const Value sp{Value::kSp, false, 0}, fp{Value::kFp, false, 0};
  pending_[0] = {.pc = pc, .sp = sp, .fp = fp, .fp_copy = {}, .call_sp = options.after_call ? sp : Value{}};
  pending_count_ = 1;
  visited_count_ = 0;
  for (int budget = options.budget; pending_count_ > 0 && budget > 0;) {
    const Rule rule = follow(code, pending_[--pending_count_], options, budget);
    if (rule.kind != Rule::kNone) return rule;
  }
  return {};
}

// Goes straight on at each branch, and leaves its other side for later.
Rule Tracer::follow(ModuleReader& code, Path path, const Options& options, int& budget) {
  while (budget-- > 0 && options.bounds.contains(path.pc)) {
    const uint64_t address = path.pc;
    const Instruction instruction = decode(code, address);
    path.pc += instruction.size;
    switch (instruction.effect) {
      case Effect::kReturn:
        return rule_at_return(path);
      case Effect::kJumpThroughSlot:
        if (!options.tail_calls) return {};
        // On its way to the dynamic linker, a PLT has pushed two words above the return address.
        if (is_lazy_binding_jump(code, address, instruction.target(address))) path.sp = path.sp.plus(16);
        return rule_at_return(path);
      case Effect::kInvalid:
      case Effect::kJumpIndirect:
      case Effect::kTrap:
        return {};
      case Effect::kJump:
        path.pc = instruction.target(address);
        if (!first_visit(path.pc)) return {};
        break;
      case Effect::kBranch:
        if (pending_count_ < pending_.size() && first_visit(instruction.target(address))) {
          pending_[pending_count_] = path;
          pending_[pending_count_++].pc = instruction.target(address);
        }
        break;
      case Effect::kCall:
      case Effect::kCallThroughSlot:
      case Effect::kCallIndirect:
        if (!options.through_calls) return {};
        if (path.call_sp.base == Value::kUnknown) path.call_sp = path.sp;
        break;
      default:
        track_registers(path, instruction);
    }
  }
  return {};
}

bool Tracer::first_visit(uint64_t address) {
  for (size_t i = 0; i < visited_count_; ++i) {
    if (visited_[i] == address) return false;
  }
  if (visited_count_ == visited_.size()) return false;
  visited_[visited_count_++] = address;
  return true;
}

void Tracer::track_registers(Path& path, Instruction instruction) {
  constexpr Value kFirstFp{Value::kFp, false, 0};
  const auto store_fp = [&](Value slot) {
    if (path.fp == kFirstFp && path.fp_copy.base == Value::kUnknown) path.fp_copy = slot;
  };
  const auto load_fp = [&](Value slot) {
    path.fp = slot.base != Value::kUnknown && slot == path.fp_copy ? kFirstFp : Value{slot.base, true, slot.offset};
  };
  switch (instruction.effect) {
    case Effect::kPush:
      path.sp = path.sp.plus(-8);
      break;
    case Effect::kPop:
      path.sp = path.sp.plus(8);
      break;
    case Effect::kPushFp:
      path.sp = path.sp.plus(-8);
      store_fp(path.sp);
      break;
    case Effect::kLeave:
      path.sp = path.fp.plus(0);
      [[fallthrough]];
    case Effect::kPopFp:
      load_fp(path.sp);
      path.sp = path.sp.plus(8);
      break;
    case Effect::kAddToSp:
      path.sp = path.sp.plus(instruction.value);
      break;
    case Effect::kSpFromFp:
      path.sp = path.fp.plus(instruction.value);
      break;
    case Effect::kFpFromSp:
      path.fp = path.sp.plus(instruction.value);
      break;
    case Effect::kLoadFp:
      load_fp(path.sp.plus(instruction.value));
      break;
    case Effect::kStoreFp:
      store_fp(path.sp.plus(instruction.value));
      break;
    case Effect::kClobberSp:
      path.sp = {};
      break;
    case Effect::kClobberFp:
      path.fp = {};
      break;
    default:
      break;
  }
}

Rule Tracer::rule_at_return(const Path& path) {
  // A return address below the stack pointer is one that the path itself would push.
  if (path.sp.base == Value::kUnknown || path.sp.offset < 0) return {};
  // Running off the end of a function, past a call that never returns, meets the next one's return at this depth.
  if (path.sp.base == path.call_sp.base && path.sp.offset <= path.call_sp.offset) return {};

  Rule rule{.cfa_offset = path.sp.offset + 8, .kind = path.sp.base == Value::kSp ? Rule::kFromSp : Rule::kFromFp};
  const int64_t fp_offset = int64_t{path.fp.offset} - rule.cfa_offset;
  if (path.fp.loaded && path.fp.base == path.sp.base && fp_offset < -8 && fp_offset >= INT16_MIN) {
    rule.fp_offset = static_cast<int16_t>(fp_offset);
  } else if (path.fp != Value{Value::kFp, false, 0}) {
    rule.flags = Rule::kFpLost;
  }
  return rule;
}

}  // namespace strobo::unwind::x86
