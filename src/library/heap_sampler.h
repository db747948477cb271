// Picks allocations by their bytes, and watches for the release of those that it picked. It takes no lock.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>

#include "format/runtimes.h"
#include "platform/compiler.h"

namespace strobo::library {

// The address of an object on one of the heaps.
using HeapKey = uint64_t;
inline HeapKey heap_key(format::Heap heap, const void* object) {
  return reinterpret_cast<uint64_t>(object) ^ static_cast<uint64_t>(heap) << 63;
}

// The picked objects that are still live. A slot is claimed by compare-and-swap. The program itself orders an object's
// allocation before its release, and with that the slot's id and the bucket's count.
class WatchedObjects {
 public:
  bool may_have(HeapKey key) const { return counts_[bucket_of(key)].load(std::memory_order_relaxed) != 0; }
  bool add(HeapKey key, uint64_t id);
  std::optional<uint64_t> take(HeapKey key);

 private:
  static constexpr size_t kBucketBits = 14;
  static size_t bucket_of(HeapKey key) { return key * 0x9e3779b97f4a7c15 >> (64 - kBucketBits); }

  struct Slot {
    std::atomic<HeapKey> key;
    std::atomic<uint64_t> id;
  };
  std::array<std::atomic<uint8_t>, 1 << kBucketBits> counts_{};
  std::array<std::array<Slot, 12>, 1 << kBucketBits> slots_{};
};

extern constinit WatchedObjects watched_objects;

// For each heap, the bytes that the thread has yet to allocate before the next is picked; 0 before the first.
STROBO_EXTERN_THREAD_LOCAL platform::PerThread<std::array<int64_t, 2>> bytes_until_pick;

void pick_allocation(format::Heap heap, const void* object, size_t size, uintptr_t caller);

// Otherwise it is for pick_allocation.
inline bool passes_unpicked(format::Heap heap, size_t size) {
  int64_t& left = (*bytes_until_pick)[static_cast<size_t>(heap)];
  if (size >= static_cast<uint64_t>(left)) [[unlikely]] {
    return false;
  }
  left -= static_cast<int64_t>(size);
  return true;
}

// `caller` is the stack pointer of the program's function that asked for it.
inline void note_allocation(format::Heap heap, const void* object, size_t size, uintptr_t caller) {
  if (!passes_unpicked(heap, size)) pick_allocation(heap, object, size, caller);
}

// Before the memory can be used again. An object that was being watched is then to be recorded as released.
inline std::optional<uint64_t> stop_watching(HeapKey key) {
  return watched_objects.may_have(key) ? watched_objects.take(key) : std::nullopt;
}
void record_release(uint64_t id);

// As in table.h.
void note_runtime_allocation(const void* object, size_t size, uintptr_t caller);
void note_runtime_move(const void* from, const void* to);
void note_runtime_release(const void* object);

}  // namespace strobo::library
