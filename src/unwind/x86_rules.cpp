// The half of RuleFinder that reads x86-64 code. SIGNAL-SAFE.
#include <optional>

#include "unwind/rule_finder.h"
#include "unwind/x86_entries.h"
#include "unwind/x86_function.h"
#include "unwind/x86_generated_rules.h"
#include "unwind/x86_idioms.h"
#include "unwind/x86_instruction.h"

namespace strobo::unwind {
namespace {

constexpr bool kWithMusl = STROBO_UNWIND_MUSL;

std::optional<int32_t> size_in(const Rule& rule) {
  return rule.frame_size < 0 ? std::nullopt : std::optional(rule.frame_size - rule.cfa_offset);
}

}  // namespace

Rule RuleFinder::rule_of_code(uint64_t pc, AddressKind kind) {
  if (x86::is_signal_return(in_.code, pc)) return {.kind = Rule::kSignal, .flags = Rule::kNotCalled};
  if (x86::is_fiber_exit(in_.code, pc)) return {.kind = Rule::kRoot, .flags = Rule::kNotCalled};
  if (kind == AddressKind::kInterrupted) return frame_rule(pc, kind);

  bool ambiguous = false;
  const x86::Instruction call = x86::call_before(in_.code, pc, ambiguous);
  if (!call.is_call()) return {.kind = Rule::kNotReturnAddress};
  Rule rule = frame_rule(pc, kind);

  uint64_t target = call.target(pc - call.size), slot = 0;
  if (call.effect == x86::Effect::kCallIndirect) return rule;
  if (call.effect == x86::Effect::kCallThroughSlot) {
    slot = target;
  } else if (in_.code.range().contains(target)) {
    slot = x86::slot_of_stub(in_.code, target);
  } else {
    return rule;
  }
  // A slot can be changed, so what it holds now may confirm a callee but never rules one out.
  if (slot != 0 && in_.space->read(slot, &target, sizeof target) != sizeof target) return rule;
  if (slot == 0 && !ambiguous) rule.flags |= Rule::kOnlyCallee;
  rule.callee = Extent(function_at(target));
  return rule;
}

Rule RuleFinder::rule_by_method(uint64_t pc, AddressKind kind) {
  if (reported_.method == ReportedCode::kFrameSize)
    return rule_from_frame_size(in_.code, in_.tracer, reported_, pc, kind);
  return kind == AddressKind::kReturn ? kFramePointerRule : rule_near_frame_pointer(in_.code, in_.tracer, pc);
}

Rule RuleFinder::rule_from_dwarf(uint64_t pc, AddressKind kind) {
  const uint64_t address = described_address(pc, kind);
  const Rule rule = described_rule(address);
  if (rule.kind != Rule::kFromSp && rule.kind != Rule::kFromFp) return rule;

  // Hand-written tables often leave out a push. The code overrules them if it gives one answer from both directions.
  if (rule.kind == Rule::kFromSp) {
    const Rule traced = in_.tracer.trace(in_.code, pc, {.bounds = in_.fde.function, .budget = kCheckBudget});
    if (traced.kind == Rule::kFromSp) {
      if (traced.cfa_offset == rule.cfa_offset) return rule.with(Rule::kProven);
      const std::optional<x86::FrameSize> size = x86::frame_size_at(in_.code, in_.fde.function, pc);
      if (size && size->below_entry + 8 == traced.cfa_offset) return traced.with(Rule::kProven);
    }
  }
  return tables_follow_opening(address) ? rule : rule_from_code(pc, kind);
}

// Tables that miss what a function's first instructions do are worth nothing further on.
bool RuleFinder::tables_follow_opening(uint64_t address) {
  const x86::Opening opening = x86::read_opening(in_.code, in_.fde.function.start, address);
  const bool overwrites_fp = opening.fp_overwritten_at != 0;
  if (opening.end > address || (opening.depth == 0 && !opening.overwrites_sp && !overwrites_fp)) return true;
  const Rule after = described_rule(opening.end);
  if (after.kind == Rule::kFromFp)
    return !overwrites_fp || described_rule(opening.fp_overwritten_at).kind != after.kind;
  if (after.kind != Rule::kFromSp) return true;
  if (opening.overwrites_sp) return false;
  if (after.cfa_offset == opening.depth + 8) return true;
  // The cold part of a function starts inside its frame.
  const Rule before = described_rule(in_.fde.function.start);
  return before.kind != Rule::kFromSp || after.cfa_offset == before.cfa_offset + opening.depth;
}

Rule RuleFinder::rule_from_code(uint64_t pc, AddressKind kind) {
  if (x86::is_loader_entry(in_.code, pc)) return {.kind = Rule::kRoot};
  if (x86::is_clone_return(in_.code, pc)) return {.cfa_offset = 8, .kind = Rule::kCloneReturn};
  if (const Rule rule = kWithMusl ? x86::rule_of_musl_entry(in_.code, pc) : Rule{}; rule.kind != Rule::kNone)
    return rule;

  if (in_.space->trusts_frame_pointers() && kind == AddressKind::kInterrupted) {
    const Rule rule = rule_near_frame_pointer(in_.code, in_.tracer, pc);
    const bool is_builtin = in_.module.id != 0 && rule.kind == Rule::kFromFp && may_begin_frame_later(in_.code, pc);
    return is_builtin ? rule.with(Rule::kMayBeStub) : rule;
  }

  TraceOptions options{.bounds = in_.code.range(),
                       .budget = kTraceBudget,
                       .after_call = kind == AddressKind::kReturn,
                       .tail_calls = true};
  if (const Rule rule = in_.tracer.trace(in_.code, pc, options); rule.kind != Rule::kNone)
    return rule.with(Rule::kProven);
  if (in_.space->trusts_frame_pointers()) return kFramePointerRule;
  options.through_calls = true;
  if (const Rule rule = in_.tracer.trace(in_.code, pc, options); rule.kind != Rule::kNone) return rule;
  if (x86::framed_function_around(in_.code, pc).start != 0) return kFramePointerRule;
  return kWithMusl && in_.module.id != 0 ? x86::rule_without_return(in_.code, in_.tracer, pc, options) : Rule{};
}

bool RuleFinder::may_have_no_frame(uint64_t sp, StackReader& stack) {
  uint64_t top = 0;
  if (!stack.read(sp, top)) return false;
  open(top - 1);
  const bool is_code = in_.module.id == 0 || in_.module.code.contains(top - 1);
  bool ambiguous = false;
  return is_code && x86::call_before(in_.code, top, ambiguous).is_call();
}

Range RuleFinder::function_from_code(uint64_t entry) { return x86::function_from(in_.code, entry); }

bool RuleFinder::can_jump_out(Range function) { return x86::can_jump_out(in_.code, function); }

void RuleFinder::correct_row(CfiRow& row, uint64_t address, AddressKind kind) {
  // To the end of a realigned function, GCC says that the caller's fp is where fp points.
  Location& fp = row.registers[Registers::kFp];
  const bool may_have_restored = fp.kind == Location::kAtExpression && kind == AddressKind::kInterrupted;
  if (may_have_restored && x86::has_restored_fp(in_.code, address)) fp = {};
}

[[gnu::cold]] std::optional<int32_t> RuleFinder::size_below_fp(uint64_t pc, AddressKind kind, Rule rule) {
  if (rule.frame_size != 0) return size_in(rule);
  ++lookups_;
  const uint64_t address = described_address(pc, kind);
  open(address);
  const Search search = find_entry(address);
  if (search == Search::kUnreadable) return {};
  Range function = search == Search::kFound ? in_.fde.function : reported_.range;
  if (function.end == 0) function = x86::framed_function_around(in_.code, pc);
  const std::optional<x86::FrameSize> size = x86::frame_size_at(in_.code, function, pc);
  const int64_t total = size && size->below_fp ? int64_t{*size->below_fp} + rule.cfa_offset : 0;
  // The ABI keeps the stack aligned at a call, so any other size is a mistake.
  const bool is_plausible = total > 0 && total <= INT32_MAX && (kind != AddressKind::kReturn || total % 16 == 0);
  rule.frame_size = is_plausible ? static_cast<int32_t>(total) : -1;
  if (!rule.has(Rule::kReported)) cache_.store(cache_key(pc), kind, rule);
  return size_in(rule);
}

}  // namespace strobo::unwind
