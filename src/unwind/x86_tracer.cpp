// SIGNAL-SAFE.
#include "unwind/x86_tracer.h"

#include "unwind/x86_idioms.h"

namespace strobo::unwind::x86 {

void Tracer::begin(uint64_t pc, const TraceOptions& options) {
  const Value sp{Value::kSp, false, 0}, fp{Value::kFp, false, 0};
  pending_[0] = {.pc = pc, .sp = sp, .fp = fp, .call_sp = options.after_call ? sp : Value{}};
  pending_count_ = 1;
  visited_.clear();
}

Rule Tracer::trace(ModuleReader& code, uint64_t pc, const TraceOptions& options) {
  begin(pc, options);
  for (int budget = options.budget; pending_count_ > 0 && budget > 0;) {
    Path path = pending_[--pending_count_];
    const Rule rule = follow(code, path, options, budget);
    if (rule.kind != Rule::kNone) return rule;
  }
  return {};
}

Rule Tracer::trace(ModuleReader& code, uint64_t pc, const TraceOptions& options, TraceStop& stop) {
  stop = {};
  begin(pc, options);
  for (int budget = options.budget; pending_count_ > 0 && budget > 0;) {
    Path path = pending_[--pending_count_];
    last_address_ = 0;
    if (const Rule rule = follow(code, path, options, budget); rule.kind != Rule::kNone) return rule;
    const Instruction last = decode(code, last_address_);
    const bool jumps_blindly = last.effect == Effect::kJumpIndirect;
    if (jumps_blindly && follows_epilogue(code, last_address_)) return rule_at_return(path);
    const bool is_leaving = path.fp.loaded || path.sp.base != Value::kSp || path.sp.offset > 0;
    const bool stays = (jumps_blindly || last.effect == Effect::kJump || budget < 0) && !is_leaving;
    if (last.is_call() ? !stop.is_call : stays && stop.pc == 0) {
      stop = {last.is_call() ? path.pc : last_address_, last.is_call()};
      stopped_ = path;
    }
  }
  return {};
}

// As if an epilogue came at the stop.
Rule Tracer::rule_before_stop(const Rule& at_stop) const {
  if (at_stop.kind != Rule::kFromSp && at_stop.kind != Rule::kFromFp) return {};
  Path path = stopped_;
  path.sp = (at_stop.kind == Rule::kFromSp ? path.sp : path.fp).plus(int64_t{at_stop.cfa_offset} - 8);
  if (at_stop.fp_offset != 0) track_registers(path, {Effect::kLoadFp, 0, at_stop.fp_offset + 8});
  return rule_at_return(path);
}

// Goes straight on at each branch, and leaves its other side for later.
Rule Tracer::follow(ModuleReader& code, Path& path, const TraceOptions& options, int& budget) {
  while (budget-- > 0 && options.bounds.contains(path.pc)) {
    const uint64_t address = last_address_ = path.pc;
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
        if (!visited_.add_new(path.pc)) return {};
        break;
      case Effect::kBranch:
        if (pending_count_ < pending_.size() && visited_.add_new(instruction.target(address))) {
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

void Tracer::track_registers(Path& path, Instruction instruction) {
  const auto store_fp = [&](Value slot) {
    if (path.fp_slot.base != Value::kUnknown) return;
    path.fp_slot = slot;
    path.fp_copy = path.fp;
  };
  const auto load_fp = [&](Value slot) {
    path.fp = slot.base != Value::kUnknown && slot == path.fp_slot ? path.fp_copy : Value{slot.base, true, slot.offset};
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
