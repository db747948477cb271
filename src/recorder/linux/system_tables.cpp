// SIGNAL-SAFE.
#include "recorder/system_tables.h"

namespace strobo::recorder {

void add_system_tables(const platform::LoadedModule& module, unwind::ModuleTables& tables) {
  tables.eh_frame_hdr = module.table_index;
}

void find_registered_tables(uint64_t /*address*/, unwind::ModuleTables& /*tables*/) {}
uint64_t signal_trampoline() { return 0; }

}  // namespace strobo::recorder
