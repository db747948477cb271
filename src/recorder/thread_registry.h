// Slots for threads, and the queue of their requests to the helper. No call takes a lock. SIGNAL-SAFE.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "recorder/thread.h"

namespace strobo::recorder {

// Zeroed memory is an empty registry.
class ThreadRegistry {
 public:
  static constexpr uint32_t kMaxThreads = 32768;

  // A slot with a fresh life and no id yet; null past kMaxThreads, or with no memory.
  Thread* acquire(size_t max_frames);
  void publish(Thread& thread, platform::ThreadId id);  // One at a time.
  void release(Thread& thread);

  // In a forked child: makes a slot of the parent's, which may be the stack in use, the only one.
  void adopt(Thread& thread);

  Thread* at(platform::Cookie cookie) const {
    return cookie < kMaxThreads ? slots_[cookie].load(std::memory_order_acquire) : nullptr;
  }
  uint32_t slots_used() const { return std::min(slots_used_.load(std::memory_order_relaxed), kMaxThreads); }
  Thread* find(platform::ThreadId id) const;
  Thread* guess(platform::ThreadId id) const;  // In constant time, but it may miss one.

  // The caller must know that the slot cannot be released meanwhile, or else that the request is harmless to a slot
  // that is free or another thread's.
  void post(Thread& thread, uint32_t requests);

  // For one consumer: calls serve(thread, requests) for each thread that has asked, oldest first.
  template <typename Serve>
  void serve_requests(Serve serve) {
    Thread* oldest = nullptr;
    for (Thread* newest = requests_.exchange(nullptr); newest != nullptr;) {
      Thread* older = newest->next_request;
      newest->next_request = oldest;
      oldest = newest;
      newest = older;
    }
    while (oldest != nullptr) {
      Thread& thread = *oldest;
      oldest = thread.next_request;  // Before the exchange, after which the thread may be queued again.
      serve(thread, thread.requests.exchange(0, std::memory_order_acq_rel));
    }
  }

 private:
  Thread* make_slot(size_t max_frames);

  std::array<std::atomic<Thread*>, kMaxThreads> slots_;
  std::atomic<uint32_t> slots_used_;
  // The top free slot's cookie plus one, under a count of changes that foils a stale compare-and-swap.
  std::atomic<uint64_t> free_;
  std::atomic<uint32_t> free_count_;
  std::atomic<Thread*> requests_;
  // A guess at the cookie, by the low bits of the id. It is sure until two living threads have shared those.
  std::array<std::atomic<uint16_t>, kMaxThreads> by_id_;
  std::atomic<bool> ids_collided_;
};

}  // namespace strobo::recorder
