// SIGNAL-SAFE, except find_registered_tables.
#include "recorder/system_tables.h"

#include "platform/windows/system.h"

namespace strobo::recorder {

void add_system_tables(const platform::LoadedModule& module, unwind::ModuleTables& tables) {
  tables.format = &unwind::kPeTables;
  tables.base = module.start;
  tables.index = {module.table_index, module.table_index_end};
}

// It takes locks that a thread holds while it loads a DLL or registers a table.
void find_registered_tables(uint64_t address, unwind::ModuleTables& tables) {
  DWORD64 base = 0;
  const auto entry = reinterpret_cast<uint64_t>(RtlLookupFunctionEntry(address, &base, nullptr));
  if (entry == 0) return;
  tables.format = &unwind::kPeTables;
  tables.base = base;
  tables.index = {entry, entry + sizeof(RUNTIME_FUNCTION)};
}

uint64_t signal_trampoline() { return 0; }

}  // namespace strobo::recorder
