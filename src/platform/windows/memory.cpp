// SIGNAL-SAFE: read_memory alone.
#include "platform/memory.h"

#include <algorithm>
#include <cstring>

#include "platform/windows/nt.h"
// After windows.h.
#include <psapi.h>

namespace strobo::platform {

// Windows counts them against its limit of committed memory, touched or not.
void* map_pages(size_t size) { return VirtualAlloc(nullptr, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE); }
void unmap_pages(void* start, size_t /*size*/) { VirtualFree(start, 0, MEM_RELEASE); }

// No code runs on them here, so they need no guard.
void* reserve_pages(size_t size) { return map_pages(size); }
void release_pages(void* start, size_t size) { unmap_pages(start, size); }

void* grow_pages(void* start, size_t size, size_t new_size) {
  void* larger = map_pages(new_size);
  if (larger == nullptr) return nullptr;
  std::memcpy(larger, start, size);
  unmap_pages(start, size);
  return larger;
}

void keep_from_children(void* /*start*/, size_t /*size*/) {}

void reset_pages(void* start, size_t size) {
  VirtualFree(start, size, MEM_DECOMMIT);
  // Another process may have taken what was given back, and the pages must be there.
  while (VirtualAlloc(start, size, MEM_COMMIT, PAGE_READWRITE) == nullptr) Sleep(10);
}

void discard_pages(uint64_t start, uint64_t end) {
  start = round_up(start, kPageSize);
  if (end < start + kPageSize) return;
  const size_t size = (end - start) / kPageSize * kPageSize;
  VirtualAlloc(reinterpret_cast<void*>(start), size, MEM_RESET, PAGE_READWRITE);
  VirtualUnlock(reinterpret_cast<void*>(start), size);  // For pages that are not locked, this drops them.
}

PageFaults page_faults() {
  PROCESS_MEMORY_COUNTERS counters{};
  K32GetProcessMemoryInfo(GetCurrentProcess(), &counters, sizeof counters);
  return {.minor = counters.PageFaultCount, .are_told_apart = false};
}

// The kernel copies, since another thread may free the memory after it has been looked at.
size_t read_memory(uint64_t address, void* out, size_t size) {
  size_t readable = 0;
  for (MEMORY_BASIC_INFORMATION pages{};
       readable < size && nt::query_pages(address + readable, pages) && nt::can_read(pages);) {
    readable = std::min<uint64_t>(nt::end_of(pages) - address, size);
  }
  SIZE_T copied = 0;
  if (readable != 0) NtReadVirtualMemory(GetCurrentProcess(), reinterpret_cast<void*>(address), out, readable, &copied);
  return copied;
}

}  // namespace strobo::platform
