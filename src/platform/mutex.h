// A lock that needs no C library, so that the helper thread can take it. A handler must not. SIGNAL-SAFE.
#pragma once

#include <atomic>
#include <cstdint>

#include "platform/clock.h"
#include "platform/threads.h"

namespace strobo::platform {

// Zeroed memory is an open one.
class Mutex {
 public:
  void lock() { lock_before(kNever); }

  bool lock_before(int64_t deadline) {
    uint32_t expected = kOpen;
    if (state_.compare_exchange_strong(expected, kHeld, std::memory_order_acquire)) return true;
    while (state_.exchange(kWanted, std::memory_order_acquire) != kOpen) {
      if (now() >= deadline) return false;
      wait_while(state_, kWanted, deadline);
    }
    return true;
  }

  void unlock() {
    if (state_.exchange(kOpen, std::memory_order_release) == kWanted) wake_all(state_);
  }

  // In a forked child, where its holder may be gone.
  void reset() { state_.store(kOpen); }

 private:
  static constexpr uint32_t kOpen = 0, kHeld = 1, kWanted = 2;
  std::atomic<uint32_t> state_{kOpen};
};

class Lock {
 public:
  explicit Lock(Mutex& mutex) : mutex_(mutex) { mutex_.lock(); }
  ~Lock() { mutex_.unlock(); }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;

 private:
  Mutex& mutex_;
};

// Wakes a thread that has read `rung()` and then looked for work, whether or not it sleeps yet. A handler may ring.
class Doorbell {
 public:
  uint32_t rung() const { return count_.load(std::memory_order_acquire); }
  void wait(uint32_t rung, int64_t deadline = kNever) const {
    sleepers_.fetch_add(1);
    if (count_.load() == rung) wait_while(count_, rung, deadline);
    sleepers_.fetch_sub(1);
  }
  // Waking nobody can cost the kernel a look at each of thousands of the program's waiting threads.
  void ring() {
    count_.fetch_add(1);
    if (sleepers_.load() != 0) wake_all(count_);
  }

  template <typename Condition>
  bool wait_until(Condition holds, int64_t deadline = kNever) const {
    for (uint32_t seen = rung(); !holds(); seen = rung()) {
      if (now() >= deadline) return false;
      wait(seen, deadline);
    }
    return true;
  }

 private:
  // Each side changes one of these and then reads the other, all in one order, so one of them sees the other's change.
  std::atomic<uint32_t> count_{0};
  mutable std::atomic<uint32_t> sleepers_{0};
};

}  // namespace strobo::platform
