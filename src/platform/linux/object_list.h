// Finds the module at an address where the C library has no _dl_find_object. SIGNAL-SAFE.
#pragma once

#include <cstdint>

namespace strobo::platform {

// What the loader knows of a module.
struct LoadedObject {
  uint64_t start = 0;  // Its ELF header; or, for the program, one of its segments.
  uint64_t bias = 0;
  const char* name = nullptr;  // The loader's, which may be freed at any time. It is empty for the program.
  uint64_t table_index = 0;

  bool operator==(const LoadedObject&) const = default;
};

// Whether a segment comes after free pages in the loader, which alone does not reserve them. The loader counts as
// ending there. `module` is where the segment's module begins.
bool is_past_gap(uint64_t module, uint64_t last_end, uint64_t start);

// It takes no lock, and knows a module from the moment that the loader lists it. `vdso` is where that
// begins, or 0.
bool find_listed_object(uint64_t address, uint64_t vdso, LoadedObject& object);

}  // namespace strobo::platform
