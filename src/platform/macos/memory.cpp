// SIGNAL-SAFE.
#include "platform/memory.h"

#include <mach/mach.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>

#include "platform/macos/loader.h"

namespace strobo::platform {
namespace {

// macOS can leave pages out of a child, but not zero them, so the child does that. Whoever takes a place writes its
// size before the pages are used, and frees it before they go.
struct Wiped {
  std::atomic<void*> start{nullptr};
  std::atomic<size_t> size{0};
};
constinit std::array<Wiped, 1024> wiped{};

void* map_at(void* start, size_t size, int rights) {
  void* pages = mmap(start, size, rights, MAP_PRIVATE | MAP_ANON | (start != nullptr ? MAP_FIXED : 0), -1, 0);
  return pages != MAP_FAILED ? pages : nullptr;
}

}  // namespace

// The kernel rounds every size up to its own pages, which on arm64 have 16 KiB.
void* map_pages(size_t size) { return map_at(nullptr, size, PROT_READ | PROT_WRITE); }
void unmap_pages(void* start, size_t size) { munmap(start, size); }
void reset_pages(void* start, size_t size) { map_at(start, size, PROT_READ | PROT_WRITE); }

void* reserve_pages(size_t size) {
  auto* guard = static_cast<char*>(map_pages(vm_page_size + size));
  if (guard == nullptr) return nullptr;
  mprotect(guard, vm_page_size, PROT_NONE);
  return guard + vm_page_size;
}

void release_pages(void* start, size_t size) {
  for (Wiped& place : wiped) {
    if (place.start.load() != start) continue;
    place.size.store(0);
    place.start.store(nullptr);
  }
  unmap_pages(static_cast<char*>(start) - vm_page_size, vm_page_size + size);
}

void* grow_pages(void* start, size_t size, size_t new_size) {
  void* larger = map_pages(new_size);
  if (larger != nullptr) {
    std::memcpy(larger, start, size);
    unmap_pages(start, size);
  }
  return larger;
}

void keep_from_children(void* start, size_t size) {
  for (Wiped& place : wiped) {
    if (void* none = nullptr; place.start.compare_exchange_strong(none, start)) return place.size.store(size);
  }
}

void wipe_after_fork() {
  for (const Wiped& place : wiped) {
    if (place.size.load() != 0) reset_pages(place.start.load(), place.size.load());
  }
}

void discard_pages(uint64_t start, uint64_t end) {
  start = round_up(start, vm_page_size);
  end -= end % vm_page_size;
  if (end > start) madvise(reinterpret_cast<void*>(start), end - start, MADV_FREE);
}

PageFaults page_faults() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return {.minor = static_cast<uint64_t>(usage.ru_minflt), .major = static_cast<uint64_t>(usage.ru_majflt)};
}

// Page by page: the kernel copies all or nothing, and would share a longer run instead, so that the program's next
// write to each page took a fault.
size_t read_memory(uint64_t address, void* out, size_t size) {
  size_t done = 0;
  for (vm_size_t copied = 0; done < size; done += copied) {
    const size_t piece = std::min<size_t>(size - done, vm_page_size - (address + done) % vm_page_size);
    if (vm_read_overwrite(mach_task_self(), address + done, piece, reinterpret_cast<vm_address_t>(out) + done,
                          &copied) != KERN_SUCCESS ||
        copied != piece) {
      break;
    }
  }
  return done;
}

}  // namespace strobo::platform
