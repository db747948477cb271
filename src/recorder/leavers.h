// Threads that have said that they are ending, but that the system may still list. SIGNAL-SAFE.
#pragma once

#include <array>
#include <atomic>

#include "platform/clock.h"
#include "platform/threads.h"
#include "recorder/thread_registry.h"

namespace strobo::recorder {

// Zeroed memory has none. Each thread writes its own entry and the helper reads them, in one order with the slots' ids.
class Leavers {
 public:
  void add_self() { add(platform::own_thread_id(), platform::now()); }
  void add(platform::ThreadId id, int64_t now) {
    entries_[id % entries_.size()].store(uint64_t{in_ms(now)} << 32 | id);
  }

  // The id may be another thread's in the end. Until then a leaver may have to queue for a core behind all the `crowd`.
  bool has(platform::ThreadId id, int64_t now, uint32_t crowd) const {
    constexpr uint32_t kLongestEndMs = 1000, kMsForEachOther = 1;
    const uint64_t entry = entries_[id % entries_.size()].load();
    // Signed, since the entry may be later than `now`.
    const auto age_ms = static_cast<int32_t>(in_ms(now) - static_cast<uint32_t>(entry >> 32));
    return static_cast<platform::ThreadId>(entry) == id && age_ms < int64_t{kLongestEndMs + crowd * kMsForEachOther};
  }

 private:
  static uint32_t in_ms(int64_t time) { return time / platform::kMillisecond; }

  std::array<std::atomic<uint64_t>, ThreadRegistry::kMaxThreads> entries_;  // By the low bits of the id.
};

}  // namespace strobo::recorder
