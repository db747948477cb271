// Finds an address in Mach-O's __unwind_info. SIGNAL-SAFE.
#pragma once

#include <cstdint>

#include "unwind/address_space.h"
#include "unwind/eh_frame.h"
#include "unwind/module_reader.h"

namespace strobo::unwind::compact {

struct Entry {
  Range functions;  // The linker makes one entry of neighbours that have the same encoding.
  uint32_t encoding = 0;
};

Search find_entry(ModuleReader& tables, const ModuleTables& module, uint64_t address, Entry& entry);

}  // namespace strobo::unwind::compact
