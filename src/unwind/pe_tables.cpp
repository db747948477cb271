// Unwinds x86-64 Windows code. Its tables describe prologues, and an epilogue is known by its instructions.
// SIGNAL-SAFE.
#include <algorithm>
#include <array>

#include "unwind/cfi_rule.h"
#include "unwind/pe_unwind_info.h"
#include "unwind/table_format.h"
#include "unwind/x86_instruction.h"

namespace strobo::unwind {
namespace pe {
namespace {

constexpr int kLongestEpilogue = 20;  // Instructions.

Search find(Lookup& lookup, uint64_t address, Entry& entry) {
  if (lookup.module.id == 0) lookup.tables.open(*lookup.space, kAnywhere, false);
  return find_entry(lookup.tables, lookup.module, address, entry);
}

Search find_function(Lookup& lookup, uint64_t address) {
  Entry entry{};
  const Search search = find(lookup, address, entry);
  if (search != Search::kFound) return search;
  const uint64_t base = lookup.module.base;
  lookup.fde.function = {base + entry.start, base + end_of_parts(lookup.tables, lookup.module, entry)};
  return search;
}

// A jump to another part of the same function, such as GCC's cold one, leads into a frame.
bool is_tail_call(Lookup& lookup, Entry from, uint64_t target) {
  const uint64_t offset = target - lookup.module.base;
  if (offset > from.start && offset < from.end) return false;
  Entry entry{};
  const Search search = find(lookup, target, entry);
  CfiRow row{};
  bool is_interrupt = false;
  if (search != Search::kFound) return search == Search::kAbsent;
  return describe_prologue(lookup.tables, lookup.module.base, entry, target, row, is_interrupt) &&
         row.cfa.value == Registers::kSp && row.cfa_offset == 8;
}

bool leaves_function(Lookup& lookup, Entry entry, uint64_t pc, x86::Instruction instruction) {
  uint8_t prefix = 0;
  switch (instruction.effect) {
    case x86::Effect::kReturn:
    case x86::Effect::kJumpThroughSlot:
      return true;
    case x86::Effect::kJumpIndirect:  // A needless REX.W tells a tail call from a switch.
      return lookup.code.read(pc, prefix) && (prefix & 0xf8) == 0x48;
    case x86::Effect::kJump:
      return is_tail_call(lookup, entry, instruction.target(pc));
    default:
      return false;
  }
}

// False unless only pops lie between `pc` and the function's end. Before those, the whole frame is still there.
bool describe_epilogue(Lookup& lookup, Entry entry, uint64_t pc, CfiRow& row) {
  constexpr std::array<uint8_t, 3> kClearUpperHalves = {0xc5, 0xf8, 0x77};  // Clang may put vzeroupper in one.
  row = entry_row();
  int32_t popped = 0;
  for (int i = 0; i < kLongestEpilogue; ++i) {
    const x86::Instruction instruction = x86::decode(lookup.code, pc);
    const Bytes bytes = lookup.code.view(pc, instruction.size);
    const bool pops =
        instruction.growth() == -8 && !bytes.empty() && bytes.size() <= 2 && (bytes.back() & 0xf8) == 0x58;
    if (pops) {
      const unsigned number = bytes.back() % 8 + (bytes.size() == 2 && bytes[0] % 2 != 0 ? 8 : 0);
      row.registers[dwarf_number(number)] = {Location::kAtOffset, popped};
      popped += 8;
    } else if (!std::ranges::equal(bytes, kClearUpperHalves)) {
      const bool jumps = instruction.ends_block() && instruction.effect != x86::Effect::kTrap;
      if (!(popped != 0 && jumps) && !leaves_function(lookup, entry, pc, instruction)) return false;
      row.cfa_offset += popped;
      for (unsigned number = 0; number < Registers::kPc; ++number) row.registers[number].value -= row.cfa_offset;
      return true;
    }
    pc += instruction.size;
  }
  return false;
}

// Wine's KiUserExceptionDispatcher has no machine frame. It puts the interrupted address where a return address goes.
bool is_wines_dispatcher(ModuleReader& code, uint64_t start) {
  // mov 0x98(%rsp), %rcx, which is the context's rsp
  return std::ranges::equal(code.view(start, 8), std::array<uint8_t, 8>{0x48, 0x8b, 0x8c, 0x24, 0x98, 0, 0, 0});
}

// Also makes `lookup.fde` fit for the row.
Search describe(Lookup& lookup, uint64_t pc, AddressKind kind, CfiRow& row) {
  Entry entry{};
  if (const Search search = find(lookup, described_address(pc, kind), entry); search != Search::kFound) return search;
  lookup.fde = {.return_column = Registers::kPc};
  if (kind == AddressKind::kInterrupted && describe_epilogue(lookup, entry, pc, row)) return Search::kFound;
  bool& is_interrupt = lookup.fde.signal_frame;
  if (!describe_prologue(lookup.tables, lookup.module.base, entry, pc, row, is_interrupt)) return Search::kUnreadable;
  if (row.cfa.value == Registers::kFp && is_wines_dispatcher(lookup.code, lookup.module.base + entry.start)) {
    is_interrupt = true;
  }
  return Search::kFound;
}

// A function without an entry should be a leaf that leaves rsp alone. Some push all the same, as libgcc's ___chkstk_ms
// does, so the code is asked first.
Rule leaf_rule(Lookup& lookup, uint64_t pc) {
  TraceStop stop;
  const TraceOptions options{.bounds = lookup.code.range(), .budget = kTraceBudget, .tail_calls = true};
  const Rule traced = lookup.tracer.trace(lookup.code, pc, options, stop);
  if (traced.kind != Rule::kNone) return traced.with(Rule::kProven);
  if (stop.pc == 0 || stop.is_call || lookup.space->trusts_frame_pointers()) return {};
  return lookup.tracer.rule_before_stop({.cfa_offset = 8, .kind = Rule::kFromSp});
}

Rule frame_rule(Lookup& lookup, uint64_t pc, AddressKind kind) {
  CfiRow row{};
  const Search search = describe(lookup, pc, kind, row);
  if (search == Search::kUnreadable) return {.kind = Rule::kUnreadable};
  if (search == Search::kAbsent) return kind == AddressKind::kInterrupted ? leaf_rule(lookup, pc) : Rule{};
  // The system itself relies on these tables at every instruction. But assembly may push though it declares no frame,
  // as Wine's RtlCaptureContext does.
  const Rule rule = reduce_row(row, lookup.fde, lookup.tables, pc);
  if (kind == AddressKind::kInterrupted && rule.kind == Rule::kFromSp && rule.cfa_offset == 8) {
    TraceStop stop;
    const Rule traced =
        lookup.tracer.trace(lookup.code, pc, {.bounds = lookup.code.range(), .budget = kCheckBudget}, stop);
    if (traced.kind == Rule::kFromSp && traced.cfa_offset == 16) return traced.with(Rule::kProven);
  }
  return rule.with(Rule::kProven);
}

StepResult step(Lookup& lookup, Registers& registers, AddressKind& kind, StackReader& stack) {
  CfiRow row{};
  const Search search = describe(lookup, registers.values[Registers::kPc], kind, row);
  if (search != Search::kFound) return search == Search::kAbsent ? WalkEnd::kNoUnwindInfo : WalkEnd::kUnreadable;
  return step_by_row(lookup, row, registers, kind, stack);
}

}  // namespace
}  // namespace pe

constinit const TableFormat kPeTables{pe::find_function, pe::frame_rule, pe::step};

}  // namespace strobo::unwind
