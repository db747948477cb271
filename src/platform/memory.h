// Memory that owes nothing to the program's allocator. SIGNAL-SAFE.
#pragma once

#include <cstddef>
#include <cstdint>

namespace strobo::platform {

// The smallest that a system has. The functions below round up to the true size, which is a multiple of it.
constexpr size_t kPageSize = 4096;

constexpr size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

// Zeroed pages that cost nothing until touched, above an inaccessible page; null on failure.
void* reserve_pages(size_t size);
void release_pages(void* start, size_t size);

// Zeroed pages with no such guard. Growing may move them. Null on failure.
void* map_pages(size_t size);
void* grow_pages(void* start, size_t size, size_t new_size);
void unmap_pages(void* start, size_t size);

// A forked child finds these pages zeroed, so neither process pays for a copy.
void keep_from_children(void* start, size_t size);

// Makes whole pages zero and private again, and gives back what they cost.
void reset_pages(void* start, size_t size);

// Gives back the whole pages between two addresses. Their content is lost.
void discard_pages(uint64_t start, uint64_t end);

struct PageFaults {
  uint64_t minor = 0, major = 0;
  bool are_told_apart = true;  // Otherwise `minor` has them all.
};
PageFaults page_faults();  // Of this process.

// Copies memory that may not be mapped; returns how many leading bytes it could.
size_t read_memory(uint64_t address, void* out, size_t size);

template <typename Value>
bool read_value(uint64_t address, Value& value) {
  return read_memory(address, &value, sizeof value) == sizeof value;
}

}  // namespace strobo::platform
