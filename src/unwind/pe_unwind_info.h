// Reads x86-64 Windows' .pdata and .xdata. SIGNAL-SAFE.
#pragma once

#include <cstdint>

#include "unwind/address_space.h"
#include "unwind/cfi.h"
#include "unwind/eh_frame.h"
#include "unwind/module_reader.h"

namespace strobo::unwind::pe {

// A RUNTIME_FUNCTION: a function, or a part of one. All three are from the image's base.
struct Entry {
  uint32_t start, end, info;

  uint32_t offset() const { return start; }
};

Search find_entry(ModuleReader& tables, const ModuleTables& module, uint64_t address, Entry& entry);

// The end of `entry` and of the further parts of its function that follow it without a gap.
uint32_t end_of_parts(ModuleReader& tables, const ModuleTables& module, Entry entry);

// What the prologue has done by `pc`; false if the tables are malformed. `is_interrupt` says that the frame is one that
// the system made for an exception, so that its caller was interrupted.
bool describe_prologue(ModuleReader& tables, uint64_t base, Entry entry, uint64_t pc, CfiRow& row, bool& is_interrupt);

// That of a function's first instruction.
CfiRow entry_row();

// From a register's number in machine code and in these tables.
uint8_t dwarf_number(unsigned number);

}  // namespace strobo::unwind::pe
