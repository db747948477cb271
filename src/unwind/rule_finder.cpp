// SIGNAL-SAFE.
#include "unwind/rule_finder.h"

#include <optional>

#include "unwind/cfi_rule.h"
#include "unwind/generated_rules.h"
#include "unwind/x86_function.h"
#include "unwind/x86_idioms.h"
#include "unwind/x86_instruction.h"

namespace strobo::unwind {
namespace {

// Instructions to follow in search of a return, to check a table and to do without one.
constexpr int kCheckBudget = 48, kTraceBudget = 600;

constexpr Range kAnywhere{0, UINT64_MAX};
constexpr uint64_t kLowestCode = 1 << 16;

// A call may be the last instruction of its function, so a return address may lie in the next one.
uint64_t described_address(uint64_t pc, AddressKind kind) { return kind == AddressKind::kReturn ? pc - 1 : pc; }

bool is_ordinary(const Rule& rule) {
  if (rule.kind != Rule::kFromSp && rule.kind != Rule::kFromFp) return false;
  if (rule.has(Rule::kFpLost) || rule.cfa_offset < 8) return false;
  return rule.fp_offset == 0 || (rule.fp_offset <= -8 && rule.cfa_offset + rule.fp_offset >= 0);
}

Rule with(Rule rule, Rule::Flag flag) {
  rule.flags |= flag;
  return rule;
}

}  // namespace

void RuleFinder::open(uint64_t address) {
  if (is_open_ && module_.id != 0 && module_.code.contains(address)) return;
  if (!space_->find_module(address, module_)) module_ = {};
  if (module_.id != 0 || !space_->find_code(address, reported_)) reported_ = {};
  const bool stays = module_.id != 0 && (module_.permanent || module_.code.contains(pinned_address_));
  tables_.open(*space_, module_.tables, stays);
  is_open_ = module_.id != 0 && module_.code.contains(address);
  code_.open(*space_, is_open_ ? module_.code : kAnywhere, stays && is_open_);
}

// A binary that was rewritten after linking has code, and perhaps tables, in more than one segment.
Search RuleFinder::find_entry(uint64_t address) {
  if (reported_.method == ReportedCode::kTables) {
    tables_.open(*space_, reported_.tables, true);
    uint32_t length = 0;
    const bool parsed = tables_.read(reported_.tables.start, length) &&
                        parse_fde(tables_, reported_.tables.start + sizeof length + length, fde_);
    fde_.function = reported_.range;
    return parsed ? Search::kFound : Search::kUnreadable;
  }
  const Search search = find_fde(tables_, module_.eh_frame_hdr, address, fde_);
  if (search != Search::kUnreadable) return search;
  tables_.open(*space_, kAnywhere, false);
  return find_fde(tables_, module_.eh_frame_hdr, address, fde_);
}

// Generated code may be replaced at any time, so its rules are filed under its bytes as well as its address.
uint64_t RuleFinder::cache_key(uint64_t pc) {
  if (module_.id != 0) return pc;
  uint64_t key = pc;
  for (const uint64_t start : {pc - ModuleReader::kMaxView, pc}) {
    for (const uint8_t byte : code_.view(start, ModuleReader::kMaxView)) key = (key ^ byte) * 0x100000001b3;
  }
  return key | uint64_t{1} << 63;
}

Rule RuleFinder::find_uncached(uint64_t pc, AddressKind kind) {
  ++lookups_;
  const uint64_t address = described_address(pc, kind);
  open(address);
  if (reported_.range.contains(address)) return with(reported_rule(pc, kind), Rule::kReported);
  // An interpreter's return addresses follow no call, and a compiled caller's stack pointer cannot be told from below.
  if (module_.id == 0 && space_->trusts_frame_pointers() && kind == AddressKind::kReturn) {
    return pc >= kLowestCode ? kFramePointerRule : Rule{.kind = Rule::kNotReturnAddress};
  }
  const bool is_data = module_.id != 0 && !module_.code.contains(address) && find_entry(address) != Search::kFound;
  if (uint8_t byte = 0; is_data || !code_.read(address, byte)) {
    return {.kind = kind == AddressKind::kReturn ? Rule::kNotReturnAddress : Rule::kNone};
  }
  const uint64_t key = cache_key(pc);
  Rule rule;
  if (module_.id == 0 && cache_.find(key, kind, rule)) return rule;

  const uint32_t module = module_.permanent ? 0 : module_.id;
  if (x86::is_signal_return(code_, pc)) {
    rule = {.kind = Rule::kSignal, .flags = Rule::kNotCalled};
  } else if (x86::is_fiber_exit(code_, pc)) {
    rule = {.kind = Rule::kRoot, .flags = Rule::kNotCalled};
  } else {
    rule = kind == AddressKind::kReturn ? return_rule(pc) : frame_rule(pc, kind);
  }
  rule.module = module;
  if (is_ordinary(rule)) rule.flags |= Rule::kOrdinary;
  // A failure to read may pass, and must not outlive its cause.
  if (rule.kind != Rule::kUnreadable) cache_.store(key, kind, rule);
  return rule;
}

Rule RuleFinder::reported_rule(uint64_t pc, AddressKind kind) {
  const uint64_t address = described_address(pc, kind);
  switch (reported_.method) {
    case ReportedCode::kFramePointer:
      return kind == AddressKind::kReturn ? kFramePointerRule : rule_near_frame_pointer(code_, tracer_, pc);
    case ReportedCode::kFrameSize:
      return rule_from_frame_size(code_, tracer_, reported_, pc, kind);
    case ReportedCode::kTables:
      return find_entry(address) == Search::kFound ? described_rule(address) : Rule{.kind = Rule::kUnreadable};
    default:
      return {.kind = Rule::kComplex};
  }
}

Rule RuleFinder::return_rule(uint64_t pc) {
  bool ambiguous = false;
  const x86::Instruction call = x86::call_before(code_, pc, ambiguous);
  if (!call.is_call()) return {.kind = Rule::kNotReturnAddress};
  Rule rule = frame_rule(pc, AddressKind::kReturn);

  uint64_t target = call.target(pc - call.size), slot = 0;
  if (call.effect == x86::Effect::kCallIndirect) return rule;
  if (call.effect == x86::Effect::kCallThroughSlot) {
    slot = target;
  } else if (code_.range().contains(target)) {
    slot = x86::slot_of_stub(code_, target);
  } else {
    return rule;
  }
  // A slot can be changed, so what it holds now may confirm a callee but never rules one out.
  if (slot != 0 && space_->read(slot, &target, sizeof target) != sizeof target) return rule;
  if (slot == 0 && !ambiguous) rule.flags |= Rule::kOnlyCallee;
  rule.callee = Extent(function_at(target));
  return rule;
}

bool RuleFinder::follows_call(uint64_t pc) {
  open(pc - 1);
  const bool is_code = module_.id == 0 || module_.code.contains(pc - 1);
  bool ambiguous = false;
  return is_code && x86::call_before(code_, pc, ambiguous).is_call();
}

Range RuleFinder::function_at(uint64_t entry) {
  open(entry);
  if (find_entry(entry) == Search::kFound) return fde_.function;
  return x86::function_from(code_, entry);
}

Rule RuleFinder::frame_rule(uint64_t pc, AddressKind kind) {
  const uint64_t address = described_address(pc, kind);
  const Search search = find_entry(address);
  if (search == Search::kAbsent) return rule_from_code(pc, kind);
  if (search == Search::kUnreadable) return {.kind = Rule::kUnreadable};
  const Rule rule = described_rule(address);
  if (rule.kind != Rule::kFromSp && rule.kind != Rule::kFromFp) return rule;

  // Hand-written tables often leave out a push. The code overrules them if it gives one answer from both directions.
  if (rule.kind == Rule::kFromSp) {
    const Rule traced = tracer_.trace(code_, pc, {.bounds = fde_.function, .budget = kCheckBudget});
    if (traced.kind == Rule::kFromSp) {
      if (traced.cfa_offset == rule.cfa_offset) return with(rule, Rule::kProven);
      const std::optional<x86::FrameSize> size = x86::frame_size_at(code_, fde_.function, pc);
      if (size && size->below_entry + 8 == traced.cfa_offset) return with(traced, Rule::kProven);
    }
  }
  return tables_follow_opening(address) ? rule : rule_from_code(pc, kind);
}

Rule RuleFinder::described_rule(uint64_t address) {
  const CfiRow* row = interpreter_.run(tables_, fde_, address);
  return row == nullptr ? Rule{.kind = Rule::kUnreadable} : reduce_row(*row, fde_, tables_, address);
}

// Tables that miss what a function's first instructions do are worth nothing further on.
bool RuleFinder::tables_follow_opening(uint64_t address) {
  const x86::Opening opening = x86::read_opening(code_, fde_.function.start, address);
  const bool overwrites_fp = opening.fp_overwritten_at != 0;
  if (opening.end > address || (opening.depth == 0 && !opening.overwrites_sp && !overwrites_fp)) return true;
  const Rule after = described_rule(opening.end);
  if (after.kind == Rule::kFromFp)
    return !overwrites_fp || described_rule(opening.fp_overwritten_at).kind != after.kind;
  if (after.kind != Rule::kFromSp) return true;
  if (opening.overwrites_sp) return false;
  if (after.cfa_offset == opening.depth + 8) return true;
  // The cold part of a function starts inside its frame.
  const Rule before = described_rule(fde_.function.start);
  return before.kind != Rule::kFromSp || after.cfa_offset == before.cfa_offset + opening.depth;
}

Rule RuleFinder::rule_from_code(uint64_t pc, AddressKind kind) {
  if (x86::is_loader_entry(code_, pc)) return {.kind = Rule::kRoot};
  if (x86::is_clone_return(code_, pc)) return {.cfa_offset = 8, .kind = Rule::kCloneReturn};

  if (space_->trusts_frame_pointers() && kind == AddressKind::kInterrupted) {
    const Rule rule = rule_near_frame_pointer(code_, tracer_, pc);
    const bool is_builtin = module_.id != 0 && rule.kind == Rule::kFromFp && may_begin_frame_later(code_, pc);
    return is_builtin ? with(rule, Rule::kMayBeStub) : rule;
  }

  x86::Tracer::Options options{
      .bounds = code_.range(), .budget = kTraceBudget, .after_call = kind == AddressKind::kReturn, .tail_calls = true};
  if (const Rule rule = tracer_.trace(code_, pc, options); rule.kind != Rule::kNone) return with(rule, Rule::kProven);
  if (space_->trusts_frame_pointers()) return kFramePointerRule;
  options.through_calls = true;
  if (const Rule rule = tracer_.trace(code_, pc, options); rule.kind != Rule::kNone) return rule;
  return x86::framed_function_around(code_, pc).start != 0 ? kFramePointerRule : Rule{};
}

bool RuleFinder::callee_can_jump_out(uint64_t pc, Rule& rule) {
  ++lookups_;
  open(pc - 1);  // A direct call stays within its module.
  if (!x86::can_jump_out(code_, rule.callee.range())) return false;
  rule.flags &= ~Rule::kOnlyCallee;
  cache_.store(cache_key(pc), AddressKind::kReturn, rule);
  return true;
}

int32_t RuleFinder::frame_size(uint64_t pc, AddressKind kind, Rule rule) {
  if (rule.frame_size != 0) return rule.frame_size;
  ++lookups_;
  const uint64_t address = described_address(pc, kind);
  open(address);
  const Search search = find_entry(address);
  if (search == Search::kUnreadable) return -1;
  Range function = search == Search::kFound ? fde_.function : reported_.range;
  if (function.end == 0) function = x86::framed_function_around(code_, pc);
  const std::optional<x86::FrameSize> size = x86::frame_size_at(code_, function, pc);
  const int64_t total = size && size->below_fp ? int64_t{*size->below_fp} + rule.cfa_offset : 0;
  // The ABI keeps the stack aligned at a call, so any other size is a mistake.
  const bool is_plausible = total > 0 && total <= INT32_MAX && (kind != AddressKind::kReturn || total % 16 == 0);
  rule.frame_size = is_plausible ? static_cast<int32_t>(total) : -1;
  if (!rule.has(Rule::kReported)) cache_.store(cache_key(pc), kind, rule);
  return rule.frame_size;
}

StepResult RuleFinder::step_by_tables(Registers& registers, AddressKind& kind, StackReader& stack) {
  ++lookups_;
  const uint64_t address = described_address(registers.values[Registers::kPc], kind);
  open(address);
  if (reported_.method == ReportedCode::kCallback) {
    kind = AddressKind::kReturn;
    return space_->step_code(address, registers) ? StepResult{} : WalkEnd::kNoUnwindInfo;
  }
  if (find_entry(address) != Search::kFound) return WalkEnd::kNoUnwindInfo;
  CfiRow* row = interpreter_.run(tables_, fde_, address);
  if (row == nullptr) return WalkEnd::kUnreadable;
  // To the end of a realigned function, GCC says that the caller's fp is where fp points.
  Location& fp = row->registers[Registers::kFp];
  const bool may_have_restored = fp.kind == Location::kAtExpression && kind == AddressKind::kInterrupted;
  if (may_have_restored && x86::has_restored_fp(code_, address)) fp = {};
  if (const StepResult end = apply_row(*row, fde_, tables_, stack, registers)) return end;
  kind = fde_.signal_frame ? AddressKind::kInterrupted : AddressKind::kReturn;
  return {};
}

}  // namespace strobo::unwind
