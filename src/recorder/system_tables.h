// What the unwinder must be told of this system's own kind of tables. SIGNAL-SAFE, except find_registered_tables.
#pragma once

#include <cstdint>

#include "platform/modules.h"
#include "unwind/address_space.h"

namespace strobo::recorder {

void add_system_tables(const platform::LoadedModule& module, unwind::ModuleTables& tables);

// As in unwind::AddressSpace.
void find_registered_tables(uint64_t address, unwind::ModuleTables& tables);
uint64_t signal_trampoline();

}  // namespace strobo::recorder
