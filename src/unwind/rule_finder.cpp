// SIGNAL-SAFE.
#include "unwind/rule_finder.h"

#include "unwind/cfi_rule.h"
#include "unwind/table_format.h"

namespace strobo::unwind {
namespace {

constexpr uint64_t kLowestCode = 1 << 16;

bool is_ordinary(const Rule& rule) {
  if (rule.kind != Rule::kFromSp && rule.kind != Rule::kFromFp) return false;
  if (rule.has(Rule::kFpLost) || rule.is_in_link() || rule.has_rough_cfa()) return false;
  const int64_t above_return = int64_t{rule.cfa_offset} + rule.own_return_offset();
  if (above_return < 8 || rule.own_return_offset() > 0) return false;
  return rule.fp_offset == 0 || (rule.fp_offset <= -8 && above_return + rule.fp_offset >= 0);
}

}  // namespace

void RuleFinder::open(uint64_t address) {
  if (is_open_ && in_.module.id != 0 && in_.module.code.contains(address)) return;
  if (!in_.space->find_module(address, in_.module)) in_.module = {};
  if (in_.module.id != 0 || !in_.space->find_code(address, reported_)) reported_ = {};
  if (in_.module.id == 0 && reported_.range.end == 0) in_.space->find_registered(address, in_.module);
  const bool stays = in_.module.id != 0 && (in_.module.permanent || in_.module.code.contains(pinned_address_));
  in_.tables.open(*in_.space, in_.module.tables, stays);
  is_open_ = in_.module.id != 0 && in_.module.code.contains(address);
  in_.code.open(*in_.space, is_open_ ? in_.module.code : kAnywhere, stays && is_open_);
}

// A binary that was rewritten after linking has code, and perhaps tables, in more than one segment.
Search RuleFinder::find_entry(uint64_t address) {
  if (in_.module.format != nullptr) return in_.module.format->find_function(in_, address);
  if (reported_.method == ReportedCode::kTables) {
    in_.tables.open(*in_.space, reported_.tables, true);
    uint32_t length = 0;
    const bool parsed = in_.tables.read(reported_.tables.start, length) &&
                        parse_fde(in_.tables, reported_.tables.start + sizeof length + length, in_.fde);
    in_.fde.function = reported_.range;
    return parsed ? Search::kFound : Search::kUnreadable;
  }
  const Search search = find_fde(in_.tables, in_.module.eh_frame_hdr, address, in_.fde);
  if (search != Search::kUnreadable) return search;
  in_.tables.open(*in_.space, kAnywhere, false);
  return find_fde(in_.tables, in_.module.eh_frame_hdr, address, in_.fde);
}

// Generated code may be replaced at any time, so its rules are filed under its bytes as well as its address.
uint64_t RuleFinder::cache_key(uint64_t pc) {
  if (in_.module.id != 0) return pc;
  uint64_t key = pc;
  for (const uint64_t start : {pc - ModuleReader::kMaxView, pc}) {
    for (const uint8_t byte : in_.code.view(start, ModuleReader::kMaxView)) key = (key ^ byte) * 0x100000001b3;
  }
  return key | uint64_t{1} << 63;
}

Rule RuleFinder::find_uncached(uint64_t pc, AddressKind kind) {
  ++lookups_;
  const uint64_t address = described_address(pc, kind);
  open(address);
  const bool is_registered = in_.module.id == 0 && in_.module.format != nullptr;
  if (is_registered || reported_.range.contains(address)) {
    return (is_registered ? frame_rule(pc, kind) : reported_rule(pc, kind)).with(Rule::kReported);
  }
  // An interpreter's return addresses follow no call, and a compiled caller's stack pointer cannot be told from below.
  if (in_.module.id == 0 && in_.space->trusts_frame_pointers() && kind == AddressKind::kReturn) {
    return pc >= kLowestCode ? kFramePointerRule : Rule{.kind = Rule::kNotReturnAddress};
  }
  const bool is_data =
      in_.module.id != 0 && !in_.module.code.contains(address) && find_entry(address) != Search::kFound;
  if (uint8_t byte = 0; is_data || !in_.code.read(address, byte)) {
    return {.kind = kind == AddressKind::kReturn ? Rule::kNotReturnAddress : Rule::kNone};
  }
  const uint64_t key = cache_key(pc);
  Rule rule;
  if (in_.module.id == 0 && cache_.find(key, kind, rule)) return rule;

  const uint32_t module = in_.module.permanent ? 0 : in_.module.id;
  rule = rule_of_code(pc, kind);
  rule.module = module;
  if (is_ordinary(rule)) rule.flags |= Rule::kOrdinary;
  // A failure to read may pass, and must not outlive its cause.
  if (rule.kind != Rule::kUnreadable) cache_.store(key, kind, rule);
  return rule;
}

Rule RuleFinder::reported_rule(uint64_t pc, AddressKind kind) {
  const uint64_t address = described_address(pc, kind);
  switch (reported_.method) {
    case ReportedCode::kTables:
      return find_entry(address) == Search::kFound ? described_rule(address) : Rule{.kind = Rule::kUnreadable};
    case ReportedCode::kCallback:
      return {.kind = Rule::kComplex};
    default:
      return rule_by_method(pc, kind);
  }
}

Range RuleFinder::function_at(uint64_t entry) {
  open(entry);
  if (find_entry(entry) == Search::kFound) return in_.fde.function;
  return function_from_code(entry);
}

Rule RuleFinder::frame_rule(uint64_t pc, AddressKind kind) {
  if (in_.module.format != nullptr) {
    const Rule rule = in_.module.format->frame_rule(in_, pc, kind);
    if (rule.kind != Rule::kNone) return rule;
  } else if (const Search search = find_entry(described_address(pc, kind)); search != Search::kAbsent) {
    return search == Search::kFound ? rule_from_dwarf(pc, kind) : Rule{.kind = Rule::kUnreadable};
  }
  return rule_from_code(pc, kind);
}

bool RuleFinder::ends_stacks_with_zero(uint64_t address) {
  open(address);
  return in_.module.format != nullptr;
}

Rule RuleFinder::described_rule(uint64_t address) {
  const CfiRow* row = in_.interpreter.run(in_.tables, in_.fde, address);
  return row == nullptr ? Rule{.kind = Rule::kUnreadable} : reduce_row(*row, in_.fde, in_.tables, address);
}

[[gnu::cold]] bool RuleFinder::callee_can_jump_out(uint64_t pc, Rule& rule) {
  ++lookups_;
  open(pc - 1);  // A direct call stays within its module.
  if (!can_jump_out(rule.callee.range())) return false;
  rule.flags &= ~Rule::kOnlyCallee;
  cache_.store(cache_key(pc), AddressKind::kReturn, rule);
  return true;
}

StepResult RuleFinder::step_by_tables(Registers& registers, AddressKind& kind, StackReader& stack) {
  ++lookups_;
  const uint64_t address = described_address(registers.values[Registers::kPc], kind);
  open(address);
  if (reported_.method == ReportedCode::kCallback) {
    kind = AddressKind::kReturn;
    return in_.space->step_code(address, registers) ? StepResult{} : WalkEnd::kNoUnwindInfo;
  }
  if (in_.module.format != nullptr) return in_.module.format->step(in_, registers, kind, stack);
  if (find_entry(address) != Search::kFound) return WalkEnd::kNoUnwindInfo;
  CfiRow* row = in_.interpreter.run(in_.tables, in_.fde, address);
  if (row == nullptr) return WalkEnd::kUnreadable;
  correct_row(*row, address, kind);
  return step_by_row(in_, *row, registers, kind, stack);
}

}  // namespace strobo::unwind
