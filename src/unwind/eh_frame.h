// Finds a function's entry in .eh_frame, through the sorted index in .eh_frame_hdr. SIGNAL-SAFE.
#pragma once

#include <cstdint>

#include "unwind/address_space.h"
#include "unwind/module_reader.h"

namespace strobo::unwind {

// A frame description entry, with what it takes from its common information entry.
struct Fde {
  Range function;
  Range common_instructions;
  Range instructions;
  uint64_t code_alignment = 0;
  uint64_t data_alignment = 0;  // Signed.
  uint64_t return_column = 0;
  uint8_t pointer_encoding = 0;
  bool signal_frame = false;
};

enum class Search : uint8_t { kFound, kAbsent, kUnreadable };

// `eh_frame_hdr` is 0 for a module that has none.
Search find_fde(ModuleReader& tables, uint64_t eh_frame_hdr, uint64_t address, Fde& fde);

// Parses the entry that starts at `entry`; false if it is malformed.
bool parse_fde(ModuleReader& tables, uint64_t entry, Fde& fde);

}  // namespace strobo::unwind
