// SIGNAL-SAFE.
#include "recorder/system_tables.h"

#include "platform/macos/loader.h"

namespace strobo::recorder {

void add_system_tables(const platform::LoadedModule& module, unwind::ModuleTables& tables) {
  tables.format = &unwind::kCompactTables;
  tables.base = module.start;
  tables.index = {module.table_index, module.table_index_end};
  tables.eh_frame = module.eh_frame;
}

void find_registered_tables(uint64_t /*address*/, unwind::ModuleTables& /*tables*/) {}
uint64_t signal_trampoline() { return platform::address_of_sigtramp(); }

}  // namespace strobo::recorder
