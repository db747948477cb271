// SIGNAL-SAFE.
#include "unwind/arm64_tracer.h"

#include <algorithm>

#include "unwind/arm64_idioms.h"

namespace strobo::unwind::arm64 {
namespace {

using Value = TracedValue;

constexpr Value kFirstFp{Value::kFp, false, 0}, kFirstLink{Value::kLink, false, 0};
constexpr int kLongestOpening = 64;  // Instructions.
constexpr size_t kScratchRegisters = 19;

bool is_in_stack(Value value) { return (value.base == Value::kSp || value.base == Value::kFp) && !value.loaded; }

// From the caller's sp, pc and fp.
Rule rule_of(Value sp, Value pc, Value fp) {
  if (!is_in_stack(sp) || sp.offset < 0) return {};
  Rule rule{.cfa_offset = sp.offset, .kind = sp.base == Value::kSp ? Rule::kFromSp : Rule::kFromFp};
  // What lies below the stack pointer is what the path itself would put there. Go keeps x29 one word below.
  const auto is_saved = [&](Value value, int32_t lowest) {
    return value.loaded && value.base == sp.base && value.offset >= lowest && value.offset < sp.offset;
  };
  const bool fp_is_saved = is_saved(fp, -8);
  int32_t above_return = fp_is_saved ? fp.offset + 16 : sp.offset;
  if (pc == kFirstLink) {
    rule.flags = Rule::kInLink;
  } else if (is_saved(pc, 0)) {
    above_return = pc.offset + 8;
  } else {
    return {};
  }
  rule.return_offset = above_return - sp.offset;
  const int64_t fp_offset = int64_t{fp.offset} - above_return;
  if (fp_is_saved && fp_offset != 0 && fp_offset == static_cast<int16_t>(fp_offset)) {
    rule.fp_offset = static_cast<int16_t>(fp_offset);
  } else if (fp != kFirstFp) {
    rule.flags |= Rule::kFpLost;
  }
  return rule;
}

}  // namespace

void Tracer::Path::begin(uint64_t start, bool after_call) {
  pc = start;
  values.fill({});
  values[kSp] = {Value::kSp, false, 0};
  values[kFp] = kFirstFp;
  if (!after_call) values[kLink] = kFirstLink;
  copy_count = 0;
}

bool Tracer::Path::store(uint8_t number, Value slot) {
  const Value value = values[number];
  if (!is_in_stack(slot) || (number != kFp && number != kLink && value != kFirstLink)) return true;
  if (copy_count == copies.size()) return false;
  copies[copy_count++] = {slot, value};
  return true;
}

Value Tracer::Path::load(Value slot) const {
  if (!is_in_stack(slot)) return {};
  for (size_t i = copy_count; i-- > 0;) {
    if (copies[i].slot == slot) return copies[i].value;
  }
  return {slot.base, true, slot.offset};
}

bool Tracer::Path::track(const Instruction& instruction) {
  const Value base = values[instruction.base], place = base.plus(instruction.value);
  Value &first = values[instruction.first], &second = values[instruction.second];
  switch (instruction.effect) {
    case Effect::kAdd:
      first = instruction.value == 0 ? base : place;
      break;
    case Effect::kAddRegister:
      first = second.base == Value::kConstant ? base.plus(int64_t{second.offset} * instruction.value) : Value{};
      break;
    case Effect::kConstant:
      first = {Value::kConstant, false, instruction.value};
      break;
    case Effect::kUpperHalf:
      first = first.base == Value::kConstant && first.offset >> 16 == 0 ? first.plus(instruction.value) : Value{};
      break;
    case Effect::kLoad:
      first = load(place);
      second = load(place.plus(8));
      break;
    case Effect::kStore:
      if (!store(instruction.first, place) || !store(instruction.second, place.plus(8))) return false;
      break;
    default:
      first = second = {};
  }
  if (instruction.writeback != 0) values[instruction.base] = base.plus(instruction.writeback);
  values[kNoRegister] = {};
  return true;
}

Rule Tracer::trace(ModuleReader& code, uint64_t pc, const TraceOptions& options) {
  TraceStop unused;
  return trace(code, pc, options, unused);
}

Rule Tracer::trace(ModuleReader& code, uint64_t pc, const TraceOptions& options, TraceStop& stop) {
  stop = {};
  pending_count_ = 0;
  visited_.clear();
  path_.begin(pc, options.after_call);
  for (int budget = options.budget;; path_ = pending_[--pending_count_]) {
    TraceStop reached;
    const Rule rule = follow(code, options, budget, reached);
    if (rule.kind != Rule::kNone) return rule;
    if (reached.pc != 0 && (stop.pc == 0 || (reached.is_exact() && !stop.is_exact()))) {
      stop = reached;
      stopped_ = path_;
    }
    if (pending_count_ == 0 || budget <= 0) return {};
  }
}

// Goes straight on at each branch, and leaves its other side for later.
Rule Tracer::follow(ModuleReader& code, const TraceOptions& options, int& budget, TraceStop& stop) {
  auto& values = path_.values;
  for (bool is_leaving = false; options.bounds.contains(path_.pc);) {
    const uint64_t address = path_.pc;
    if (budget-- <= 0) {
      if (!is_leaving) stop = {address};
      return {};
    }
    const Instruction instruction = decode(code, address);
    path_.pc += kInstructionSize;
    switch (instruction.effect) {
      case Effect::kReturn:
        return rule_of(values[kSp], values[instruction.base], values[kFp]);
      case Effect::kJumpIndirect:
        if (const std::optional<int32_t> pushed = options.tail_calls ? pushed_by_stub(code, address) : std::nullopt) {
          return rule_of(values[kSp].plus(*pushed), values[kLink], values[kFp]);
        }
        if (options.tail_calls && follows_epilogue(code, address))
          return rule_of(values[kSp], values[kLink], values[kFp]);
        stop = {address};
        return {};
      case Effect::kInvalid:
      case Effect::kTrap:
        return {};
      case Effect::kJump:
        path_.pc = instruction.target(address);
        if (visited_.add_new(path_.pc)) break;
        if (!is_leaving) stop = {address};
        return {};
      case Effect::kBranch:
        if (pending_count_ < pending_.size() && visited_.add_new(instruction.target(address))) {
          pending_[pending_count_] = path_;
          pending_[pending_count_++].pc = instruction.target(address);
        }
        break;
      case Effect::kCall:
      case Effect::kCallIndirect:
        if (!options.through_calls) {
          stop = {path_.pc, true};
          return {};
        }
        std::fill_n(values.begin(), kScratchRegisters, Value{});
        values[kLink] = {};
        break;
      default:
        is_leaving = is_leaving || instruction.leaves_frame();
        if (!path_.track(instruction) || path_.pc == options.bounds.end) return {};
    }
  }
  if (!options.through_calls) stop = {.pc = path_.pc, .is_exit = true};
  return {};
}

Rule Tracer::rule_before_stop(const Rule& at_stop) const {
  if (at_stop.kind != Rule::kFromSp && at_stop.kind != Rule::kFromFp) return {};
  const auto& values = stopped_.values;
  Value cfa = values[at_stop.kind == Rule::kFromSp ? kSp : kFp].plus(at_stop.cfa_offset);
  const Value above_return = cfa.plus(at_stop.return_offset);
  const Value pc = at_stop.has(Rule::kInLink) ? values[kLink] : stopped_.load(above_return.plus(-8));
  const Value fp = at_stop.fp_offset == 0 ? values[kFp] : stopped_.load(above_return.plus(at_stop.fp_offset));
  if (at_stop.has(Rule::kRoughCfa)) cfa.offset = std::max(cfa.offset, 0);
  Rule rule = rule_of(cfa, pc, fp);
  rule.flags |= at_stop.flags & (Rule::kRoughCfa | Rule::kFpLost);
  return rule;
}

Opening Tracer::read_opening(ModuleReader& code, Range function) {
  path_.begin(function.start, false);
  for (int i = 0; i < kLongestOpening && path_.pc < function.end; ++i, path_.pc += kInstructionSize) {
    const Instruction next = decode(code, path_.pc);
    if (next.effect == Effect::kBranch && next.value > 0) continue;
    const bool restores_sp = next.first == kSp && next.base == kFp;
    if (!next.is_plain() || next.leaves_frame() || restores_sp || !path_.track(next)) break;
  }
  const auto place = [](Value value) {
    return value.base == Value::kSp && !value.loaded ? std::optional(value.offset) : std::nullopt;
  };
  Opening opening{.end = path_.pc, .sp = place(path_.values[kSp]), .fp = place(path_.values[kFp])};
  for (size_t i = path_.copy_count; i-- > 0;) {
    const auto& [slot, value] = path_.copies[i];
    if (value == kFirstFp) opening.saved_fp = place(slot);
    if (value == kFirstLink) opening.saved_link = place(slot);
  }
  return opening;
}

}  // namespace strobo::unwind::arm64
