// The library's threads, which the helper must tell from the program's. SIGNAL-SAFE.
#pragma once

#include <array>
#include <atomic>

#include "platform/clock.h"
#include "platform/mutex.h"
#include "platform/threads.h"

namespace strobo::recorder {

// Zeroed memory is an empty list. Any thread changes it, and each change is ordered.
class OwnThreads {
 public:
  using Ids = std::array<platform::ThreadId, 256>;

  // Goes up before a thread is made, and down once it has been entered.
  std::atomic<uint32_t> starting;

  // One that finds no room counts as the program's.
  void enter(platform::ThreadId id) { replace(0, id); }

  // By the thread itself, as its last step.
  void leave() {
    if (replace(platform::own_thread_id(), 0)) ended_cpu_.fetch_add(platform::own_cpu_time());
  }

  // With zeros in the free places.
  Ids ids() const {
    Ids copy{};
    for (size_t index = 0; index < copy.size(); ++index) copy[index] = ids_[index].load();
    return copy;
  }

  // Of all that there have been. It may miss one that is leaving just now.
  int64_t cpu_time() const {
    int64_t total = ended_cpu_.load();
    for (const platform::ThreadId id : ids()) total += id != 0 ? platform::cpu_time(id).value_or(0) : 0;
    return total;
  }

  // Set by the helper when all the program's threads have ended. Whichever of these clears it must end the process.
  std::atomic<bool> are_alone;
  platform::Doorbell doorbell;

 private:
  bool replace(platform::ThreadId old_id, platform::ThreadId new_id) {
    for (std::atomic<platform::ThreadId>& place : ids_) {
      if (platform::ThreadId expected = old_id; place.compare_exchange_strong(expected, new_id)) return true;
    }
    return false;
  }

  std::array<std::atomic<platform::ThreadId>, std::tuple_size_v<Ids>> ids_;
  std::atomic<int64_t> ended_cpu_;
};

// Threads that have said that they are ending, but that the system may still list. Zeroed memory has none.
class Leavers {
 public:
  void add_self() {
    const platform::ThreadId id = platform::own_thread_id();
    entries_[id % entries_.size()].store(now_ms() * platform::kThreadIdLimit + id);
  }

  // The id may be another thread's in the end.
  bool has(platform::ThreadId id) const {
    constexpr uint64_t kLongestEndMs = 1000;
    const uint64_t entry = entries_[id % entries_.size()].load();
    return entry % platform::kThreadIdLimit == static_cast<uint64_t>(id) &&
           now_ms() - entry / platform::kThreadIdLimit < kLongestEndMs;
  }

 private:
  static uint64_t now_ms() { return platform::now() / platform::kMillisecond; }

  std::array<std::atomic<uint64_t>, 1024> entries_;  // By the low bits of the id.
};

}  // namespace strobo::recorder
