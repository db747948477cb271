// The hooks of -finstrument-functions, for a system whose C library has none. Each must end in a jump.
#include <atomic>

#include "library/table.h"

namespace {

using strobo::library::Table;

// Threads that race to set it all set the same.
std::atomic<const Table*> known_table{nullptr};

const Table& table() {
  const Table* table = known_table.load(std::memory_order_acquire);
  if (table == nullptr) known_table.store(table = &strobo::library::working_table());
  return *table;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the compiler has named them.
extern "C" STROBO_API void __cyg_profile_func_enter(void* function, void* returns_to) {
  table().native_enter(function, returns_to);
}
extern "C" STROBO_API void __cyg_profile_func_exit(void* function, void* returns_to) {
  table().native_exit(function, returns_to);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
