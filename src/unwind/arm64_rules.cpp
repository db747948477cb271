// The half of RuleFinder that reads arm64 code. SIGNAL-SAFE.
#include "unwind/arm64_function.h"
#include "unwind/arm64_idioms.h"
#include "unwind/arm64_instruction.h"
#include "unwind/rule_finder.h"

namespace strobo::unwind {
namespace {

using arm64::Effect;
using arm64::kInstructionSize;

constexpr int kGeneratedCodeBudget = 200;
constexpr uint64_t kFarthestLeafCaller = 512;  // Bytes from its stack pointer to its return address.

bool is_simple(const Rule& rule) { return rule.kind == Rule::kFromSp || rule.kind == Rule::kFromFp; }
bool is_complete(const Rule& rule) { return rule.kind != Rule::kNone && !rule.has(Rule::kFpLost); }

std::optional<int32_t> size_in(const Rule& filed) {
  return filed.cfa_offset < 0 ? std::nullopt : std::optional(filed.cfa_offset);
}

// For an interrupted address in code whose frame is known once the prologue has run.
Rule rule_near_body(Lookup& lookup, uint64_t pc, Range bounds, const Rule& body) {
  TraceStop stop;
  const Rule traced = lookup.tracer.trace(lookup.code, pc,
                                          {.bounds = bounds, .budget = kGeneratedCodeBudget, .tail_calls = true}, stop);
  if (is_complete(traced)) return traced;
  const Rule led = stop.pc != 0 ? lookup.tracer.rule_before_stop(body) : Rule{};
  return led.kind != Rule::kNone ? led : body;
}

// The prologue says how far the frame reaches above its record.
Rule body_by_frame_pointer(const arm64::Opening& opening) {
  if (!opening.fp || opening.saved_fp != opening.fp || opening.saved_link != *opening.fp + 8) return kFramePointerRule;
  Rule rule{.cfa_offset = -*opening.fp, .fp_offset = -16, .kind = Rule::kFromFp};
  rule.return_offset = *opening.fp + 16;
  return rule;
}

// `size` reaches up to the return address. The prologue says what lies above that.
Rule body_by_frame_size(const arm64::Opening& opening, uint32_t size) {
  if (!opening.saved_link && size == 0) return {.kind = Rule::kFromSp, .flags = Rule::kInLink};
  Rule rule{.cfa_offset = static_cast<int32_t>(size + 8), .kind = Rule::kFromSp};
  if (!opening.saved_link) return rule;
  rule.cfa_offset = static_cast<int32_t>(size - *opening.saved_link);
  rule.return_offset = *opening.saved_link + 8;
  if (opening.saved_fp == *opening.saved_link - 8) {
    rule.fp_offset = -16;
  } else if (opening.saved_fp) {
    rule.flags = Rule::kFpLost;
  }
  return rule;
}

// Only the function that ends the search for an exception's catcher saves x0. Once it cannot return any more, it puts
// the catcher's registers in the place of its caller's.
bool is_handing_to_catcher(Lookup& lookup, uint64_t pc, bool after_call) {
  if (lookup.interpreter.last_row().registers[0].kind != Location::kAtOffset) return false;
  const TraceOptions options{lookup.fde.function, kTraceBudget, true, after_call, true};
  return lookup.tracer.trace(lookup.code, pc, options).kind == Rule::kNone;
}

// Where the direct call at `address` leads; 0 if that is not known. `is_fixed` if no slot is on the way.
uint64_t destination_of_call(Lookup& lookup, uint64_t address, bool& is_fixed) {
  const arm64::Instruction call = arm64::decode(lookup.code, address);
  uint64_t target = call.target(address);
  if (call.effect != Effect::kCall || !lookup.code.range().contains(target)) return 0;
  const uint64_t slot = arm64::slot_of_stub(lookup.code, target);
  is_fixed = slot == 0;
  if (slot != 0 && lookup.space->read(slot, &target, sizeof target) != sizeof target) return 0;
  return target & arm64::address_mask();
}

}  // namespace

Rule RuleFinder::rule_of_code(uint64_t pc, AddressKind kind) {
  constexpr Rule kPlantedRoot{.kind = Rule::kRoot, .flags = Rule::kNotCalled};
  if (arm64::is_signal_return(in_.code, pc)) return {.kind = Rule::kSignal, .flags = Rule::kNotCalled};
  if (arm64::is_context_exit(in_.code, pc)) return kPlantedRoot;
  if (kind == AddressKind::kInterrupted) {
    if (arm64::is_clone_return(in_.code, pc)) return {.kind = Rule::kCloneReturn, .flags = Rule::kInLink};
    return frame_rule(pc, kind);
  }
  if (!arm64::decode(in_.code, pc - kInstructionSize).is_call()) {
    return arm64::is_fiber_exit(in_.code, pc) ? kPlantedRoot : Rule{.kind = Rule::kNotReturnAddress};
  }

  Rule rule = frame_rule(pc, kind);
  bool is_fixed = false;
  if (const uint64_t target = destination_of_call(in_, pc - kInstructionSize, is_fixed); target != 0) {
    // A slot can be changed, so what it holds now may confirm a callee but never rules one out.
    if (is_fixed) rule.flags |= Rule::kOnlyCallee;
    rule.callee = Extent(function_at(target));
  }
  return rule;
}

Rule RuleFinder::rule_by_method(uint64_t pc, AddressKind kind) {
  const arm64::Opening opening = in_.tracer.read_opening(in_.code, reported_.range);
  const Rule body = reported_.method == ReportedCode::kFramePointer ? body_by_frame_pointer(opening)
                                                                    : body_by_frame_size(opening, reported_.frame_size);
  return kind == AddressKind::kReturn ? body : rule_near_body(in_, pc, kAnywhere, body);
}

Rule RuleFinder::rule_from_dwarf(uint64_t pc, AddressKind kind) {
  const bool after_call = kind == AddressKind::kReturn;
  const Rule rule = described_rule(described_address(pc, kind));
  if (!is_simple(rule)) return rule.kind == Rule::kNone ? rule_from_code(pc, kind) : rule;
  if (is_handing_to_catcher(in_, pc, after_call)) return {};

  // Tables that serve only exceptions describe no epilogue, and a prologue once it is over. So the code has the last
  // word: a return shows the frame, and the tables are right at a call and at the start of another function.
  TraceStop stop;
  const TraceOptions options{
      .bounds = in_.fde.function, .budget = kCheckBudget, .after_call = after_call, .tail_calls = true};
  if (const Rule traced = in_.tracer.trace(in_.code, pc, options, stop); is_complete(traced)) {
    return traced.with(Rule::kProven);
  }
  if ((after_call && rule.has(Rule::kInLink)) || !tables_follow_opening(pc)) return rule_from_code(pc, kind);
  if (after_call || !stop.is_exact()) return rule;
  const uint64_t there = stop.is_call ? stop.pc - 1 : stop.pc;
  const Rule at_stop = stop.is_call || find_entry(there) == Search::kFound ? described_rule(there) : Rule{};
  const Rule led = at_stop.kind == Rule::kNone ? rule_from_code(pc, kind) : in_.tracer.rule_before_stop(at_stop);
  return is_complete(led) ? led : rule;
}

// Tables that miss what a function's first instructions do are worth nothing further on.
bool RuleFinder::tables_follow_opening(uint64_t /*address*/) {
  const arm64::Opening opening = in_.tracer.read_opening(in_.code, in_.fde.function);
  if (opening.sp == 0 || opening.end >= in_.fde.function.end) return true;
  const Rule after = described_rule(opening.end);
  if (after.kind == Rule::kFromFp) return opening.fp || !opening.saved_link;
  if (after.kind != Rule::kFromSp) return true;
  if (!opening.sp) return false;
  if (after.cfa_offset == -*opening.sp) return true;
  // The cold part of a function starts inside its frame.
  const Rule before = described_rule(in_.fde.function.start);
  return before.kind != Rule::kFromSp || after.cfa_offset == int64_t{before.cfa_offset} - *opening.sp;
}

Rule RuleFinder::rule_from_code(uint64_t pc, AddressKind kind) {
  if (arm64::is_loader_entry(in_.code, pc)) return {.kind = Rule::kRoot};
  const bool after_call = kind == AddressKind::kReturn, is_trusted = in_.space->trusts_frame_pointers();
  if (is_trusted && !after_call) return rule_near_body(in_, pc, in_.code.range(), kFramePointerRule);

  TraceStop stop;
  TraceOptions options{
      .bounds = in_.code.range(), .budget = kTraceBudget, .after_call = after_call, .tail_calls = true};
  if (const Rule rule = in_.tracer.trace(in_.code, pc, options, stop); rule.kind != Rule::kNone) {
    return rule.with(Rule::kProven);
  }
  if (is_trusted) return kFramePointerRule;

  Rule by_record;
  if (after_call && arm64::frame_record_before(in_.code, pc) != 0) by_record = kFramePointerRule;
  if (!after_call && stop.is_call && arm64::frame_record_before(in_.code, stop.pc) != 0) {
    by_record = in_.tracer.rule_before_stop(kFramePointerRule);
  }
  options.through_calls = true;
  const Rule rule = in_.tracer.trace(in_.code, pc, options);
  return rule.kind != Rule::kNone ? rule : by_record;
}

Range RuleFinder::function_from_code(uint64_t entry) { return arm64::function_from(in_.code, entry); }

bool RuleFinder::can_jump_out(Range function) { return arm64::can_jump_out(in_.code, function); }

void RuleFinder::correct_row(CfiRow& /*row*/, uint64_t /*address*/, AddressKind /*kind*/) {}

// A rule has no room for this, so it is filed as a rule of its own.
std::optional<int32_t> RuleFinder::size_below_fp(uint64_t pc, AddressKind kind, Rule rule) {
  const uint64_t key = pc ^ uint64_t { 1 } << 62;
  Rule size;
  if (cache_.find(key, kind, size) && size.module == rule.module && !rule.has(Rule::kReported)) return size_in(size);
  ++lookups_;
  const uint64_t address = described_address(pc, kind);
  open(address);
  const Search search = find_entry(address);
  if (search == Search::kUnreadable) return {};
  Range function = search == Search::kFound ? in_.fde.function : reported_.range;
  if (function.end == 0 && kind == AddressKind::kReturn) {
    function = arm64::function_from(in_.code, arm64::frame_record_before(in_.code, pc));
  }
  size = {.cfa_offset = -1, .module = rule.module};
  if (function.contains(address)) size.cfa_offset = arm64::size_below_fp(in_.code, function, pc).value_or(-1);
  if (in_.module.id != 0) cache_.store(key, kind, size);
  return size_in(size);
}

// The leaf's caller has saved its own return address, which follows a call of it, and it has a call of the leaf, whose
// rule says where that was saved. A word that passes for such a return address must lie in just that place.
LeafCaller RuleFinder::find_leaf_caller(uint64_t leaf_pc, uint64_t sp, StackReader& stack) {
  open(leaf_pc);
  if (find_entry(leaf_pc) != Search::kFound) return {};
  const uint64_t leaf = in_.fde.function.start;
  LeafCaller found;
  uint64_t found_slot = 0;
  for (uint64_t slot = sp, word = 0; slot - sp < kFarthestLeafCaller && stack.read(slot, word); slot += 8) {
    const uint64_t pc = word & arm64::address_mask();
    if (ModuleTables module; pc % kInstructionSize != 0 || !in_.space->find_module(pc, module)) continue;
    const Range caller = find(pc, AddressKind::kReturn).callee.range();
    if (caller.end - caller.start > arm64::kLongestSweep) continue;
    ++lookups_;
    for (uint64_t call = caller.start; call < caller.end; call += kInstructionSize) {
      open(call);
      if (bool is_fixed = false; destination_of_call(in_, call, is_fixed) != leaf) continue;
      const uint64_t after = call + kInstructionSize;
      const Rule rule = find(after, AddressKind::kReturn);
      const int64_t base =
          rule.kind == Rule::kFromFp ? size_below_fp(after, AddressKind::kReturn, rule).value_or(-1) : 0;
      const int64_t offset = base + rule.cfa_offset + rule.return_offset - 8;
      if (!is_simple(rule) || base < 0 || sp + static_cast<uint64_t>(offset) != slot) continue;
      if (found.pc != 0 && found_slot != slot) return {};
      found = {after, caller.start};
      found_slot = slot;
    }
  }
  return found;
}

}  // namespace strobo::unwind
