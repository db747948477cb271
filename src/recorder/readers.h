// Counts the walks that may be using what a runtime has lent: its code, its callbacks, its stacks. SIGNAL-SAFE.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "platform/clock.h"

namespace strobo::recorder {

// Every access is sequentially consistent. A writer unlinks, and then sees each count at zero: so a reader either was
// counted, or cannot find what was unlinked. New readers go to the other count, so neither stays up for long.
class Readers {
 public:
  class Reading {
   public:
    explicit Reading(Readers& readers) : count_(readers.counts_[readers.phase_.load() % 2]) { count_.fetch_add(1); }
    ~Reading() { count_.fetch_sub(1); }
    Reading(const Reading&) = delete;
    Reading& operator=(const Reading&) = delete;

   private:
    std::atomic<uint32_t>& count_;
  };

  bool are_none() const { return counts_[0].load() == 0 && counts_[1].load() == 0; }

  // False if one does not finish, as when a debugger has stopped it.
  bool await_present_ones() {
    const int64_t deadline = platform::now() + 5 * platform::kSecond;
    for (uint32_t side = 0; side < 2; ++side) {
      for (uint32_t count = 0; (count = counts_[side].load()) != 0;) {
        phase_.store(side + 1);
        if (platform::now() > deadline) return false;
        platform::wait_while(counts_[side], count, platform::now() + 20 * platform::kMicrosecond);
      }
    }
    return true;
  }

  void after_fork() {
    for (std::atomic<uint32_t>& count : counts_) count.store(0);
  }

 private:
  std::atomic<uint32_t> phase_{0};
  std::array<std::atomic<uint32_t>, 2> counts_{};
};

inline constinit Readers runtime_readers;

}  // namespace strobo::recorder
