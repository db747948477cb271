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

}  // namespace strobo::unwind
