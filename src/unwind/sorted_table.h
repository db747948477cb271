// Searches a table of untrusted entries that are sorted by offset. SIGNAL-SAFE.
#pragma once

#include <cstdint>

#include "unwind/eh_frame.h"
#include "unwind/module_reader.h"

namespace strobo::unwind {

// Finds the last of `count` entries at `table` whose `offset()` is at most `wanted`, and its index.
template <typename Entry>
Search find_last_before(ModuleReader& reader, uint64_t table, uint64_t count, uint64_t wanted, Entry& entry,
                        uint64_t& index) {
  if (count == 0) return Search::kAbsent;
  for (index = 0; count > 1; count -= count / 2) {
    const uint64_t middle = index + count / 2;
    if (!reader.read(table + middle * sizeof entry, entry)) return Search::kUnreadable;
    if (entry.offset() <= wanted) index = middle;
  }
  if (!reader.read(table + index * sizeof entry, entry)) return Search::kUnreadable;
  return entry.offset() <= wanted ? Search::kFound : Search::kAbsent;
}

}  // namespace strobo::unwind
