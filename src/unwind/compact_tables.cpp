// Unwinds Mach-O code. Its tables, DWARF's included, hold only where a function calls. SIGNAL-SAFE.
#include <algorithm>

#include "unwind/arm64_function.h"
#include "unwind/cfi_rule.h"
#include "unwind/compact_encoding.h"
#include "unwind/compact_index.h"
#include "unwind/macos_frames.h"
#include "unwind/table_format.h"
#include "unwind/x86_function.h"

namespace strobo::unwind {
namespace compact {
namespace {

constexpr uint64_t kLongestTrampoline = 256;
constexpr uint32_t kLargestFrame = 1 << 30;

// Also makes `lookup.fde` fit for the frame's row.
Search find_frame(Lookup& lookup, uint64_t address, CompactFrame& frame) {
  Entry entry;
  if (const Search search = find_entry(lookup.tables, lookup.module, address, entry); search != Search::kFound) {
    return search;
  }
  frame = processor::decode_compact(entry.encoding);
  lookup.fde = {.function = entry.functions, .return_column = kHasLink ? Registers::kLink : Registers::kPc};
  if (frame.mode == CompactFrame::kDwarf) {
    if (lookup.module.eh_frame == 0 || !parse_fde(lookup.tables, lookup.module.eh_frame + frame.offset, lookup.fde)) {
      return Search::kUnreadable;
    }
    return lookup.fde.function.contains(address) ? Search::kFound : Search::kAbsent;
  }
  if (frame.mode == CompactFrame::kSizeInCode) {
    uint32_t more = 0;
    if (!lookup.code.read(entry.functions.start + frame.offset, more) || more > kLargestFrame)
      return Search::kUnreadable;
    frame.size += more;
  }
  return frame.mode == CompactFrame::kNone ? Search::kAbsent : Search::kFound;
}

Search find_function(Lookup& lookup, uint64_t address) {
  CompactFrame frame;
  return find_frame(lookup, address, frame);
}

Search describe_body(Lookup& lookup, uint64_t address, CfiRow& row) {
  CompactFrame frame;
  if (const Search search = find_frame(lookup, address, frame); search != Search::kFound) return search;
  if (frame.mode == CompactFrame::kDwarf) {
    const CfiRow* described = lookup.interpreter.run(lookup.tables, lookup.fde, address);
    if (described != nullptr) row = *described;
    return described != nullptr ? Search::kFound : Search::kUnreadable;
  }
  const int32_t base = frame.mode == CompactFrame::kFramePointer ? Registers::kFp : Registers::kSp;
  row = {.cfa = {Location::kInRegister, base}, .cfa_offset = static_cast<int32_t>(frame.size)};
  for (size_t number = 0; number < std::min(row.registers.size(), frame.slots.size()); ++number) {
    if (frame.slots[number] != 0) row.registers[number] = {Location::kAtOffset, frame.slots[number]};
  }
  return Search::kFound;
}

Rule body_rule(Lookup& lookup, uint64_t pc, AddressKind kind) {
  CfiRow row{};
  const uint64_t address = described_address(pc, kind);
  const Search search = describe_body(lookup, address, row);
  if (search == Search::kUnreadable) return {.kind = Rule::kUnreadable};
  if (search == Search::kAbsent) return macos::is_thread_entry(lookup.code, pc) ? Rule{.kind = Rule::kRoot} : Rule{};
  const Rule rule = reduce_row(row, lookup.fde, lookup.tables, address);
  return kind == AddressKind::kReturn && rule.is_in_link() ? Rule{} : rule;
}

bool is_in_trampoline(Lookup& lookup, uint64_t address) {
  const uint64_t start = lookup.space->signal_trampoline();
  return start != 0 && address - start < kLongestTrampoline &&
         processor::function_from(lookup.code, start).contains(address);
}

// An entry does not say where a function starts, so an interrupted one is followed forwards: to its return, or to where
// the tables hold.
Rule frame_rule(Lookup& lookup, uint64_t pc, AddressKind kind) {
  if (is_in_trampoline(lookup, described_address(pc, kind))) return {.kind = Rule::kComplex};
  const Rule body = body_rule(lookup, pc, kind);
  if (kind == AddressKind::kReturn) return body.with(Rule::kProven);
  if (body.kind != Rule::kFromSp && body.kind != Rule::kFromFp) return body;

  TraceStop stop;
  const TraceOptions options{.bounds = lookup.code.range(), .budget = kTraceBudget, .tail_calls = true};
  const Rule traced = lookup.tracer.trace(lookup.code, pc, options, stop);
  if (traced.kind != Rule::kNone) return traced.with(Rule::kProven);
  if (stop.pc == 0) return body;
  const Rule at_stop = body_rule(lookup, stop.pc, stop.is_call ? AddressKind::kReturn : AddressKind::kInterrupted);
  const Rule led = lookup.tracer.rule_before_stop(at_stop);
  return stop.is_call ? led.with(Rule::kProven) : led;
}

StepResult step(Lookup& lookup, Registers& registers, AddressKind& kind, StackReader& stack) {
  const uint64_t address = described_address(registers.values[Registers::kPc], kind);
  if (is_in_trampoline(lookup, address)) {
    const StepResult end = macos::leave_signal_trampoline(stack, registers);
    if (!end) kind = AddressKind::kInterrupted;
    return end;
  }
  CfiRow row{};
  const Search search = describe_body(lookup, address, row);
  if (search != Search::kFound) return search == Search::kAbsent ? WalkEnd::kNoUnwindInfo : WalkEnd::kUnreadable;
  // An interrupted function may not have saved its registers yet. Only one that has no simpler rule is trusted to.
  if (kind == AddressKind::kInterrupted && reduce_row(row, lookup.fde, lookup.tables, address).kind != Rule::kComplex) {
    return WalkEnd::kNoUnwindInfo;
  }
  return step_by_row(lookup, row, registers, kind, stack);
}

}  // namespace
}  // namespace compact

constinit const TableFormat kCompactTables{compact::find_function, compact::frame_rule, compact::step};

}  // namespace strobo::unwind
