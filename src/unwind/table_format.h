// The reader of a kind of unwind table other than ELF's. SIGNAL-SAFE.
#pragma once

#include <cstdint>

#include "unwind/lookup.h"
#include "unwind/registers.h"
#include "unwind/stack_reader.h"
#include "unwind/walk_end.h"

namespace strobo::unwind {

struct TableFormat {
  // Sets `fde.function`.
  Search (*find_function)(Lookup& lookup, uint64_t address);

  // kNone leaves the address to what the code alone can tell.
  Rule (*frame_rule)(Lookup& lookup, uint64_t pc, AddressKind kind);

  // As RuleFinder::step_by_tables.
  StepResult (*step)(Lookup& lookup, Registers& registers, AddressKind& kind, StackReader& stack);
};

// The end of every step: applies a row that belongs to `lookup.fde`.
inline StepResult step_by_row(Lookup& lookup, const CfiRow& row, Registers& registers, AddressKind& kind,
                              StackReader& stack) {
  if (const StepResult end = apply_row(row, lookup.fde, lookup.tables, stack, registers)) return end;
  kind = lookup.fde.signal_frame ? AddressKind::kInterrupted : AddressKind::kReturn;
  return {};
}

}  // namespace strobo::unwind
