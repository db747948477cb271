// SIGNAL-SAFE.
#include "recorder/thread_registry.h"

#include <memory>
#include <new>

#include "platform/memory.h"

namespace strobo::recorder {
namespace {

// The handler needs little, but a program's own handlers may find themselves on this stack too.
constexpr size_t kInterruptStackSize = size_t{256} * 1024;

// After a burst of threads, the other free slots keep one page each.
constexpr uint32_t kSlotsKeptWarm = 32;

void give_back_pages(const Thread& thread) {
  platform::discard_pages(thread.interrupt_stack.low, thread.interrupt_stack.high);
  platform::discard_pages(reinterpret_cast<uint64_t>(thread.walker_memory),
                          reinterpret_cast<uint64_t>(std::to_address(thread.wait_frames.end())));
}

uint64_t changed_to(uint64_t head, uint32_t top) { return ((head >> 32) + 1) << 32 | top; }

Thread* if_it_has(platform::ThreadId id, Thread* thread) {
  return thread != nullptr && thread->id.load(std::memory_order_acquire) == id ? thread : nullptr;
}

}  // namespace

Thread* ThreadRegistry::make_slot(size_t max_frames) {
  if (slots_used() == kMaxThreads) return nullptr;
  const size_t thread_size = platform::round_up(sizeof(Thread), 64);
  const size_t walker_size = platform::round_up(unwind::Walker::memory_needed(max_frames), 64);
  const size_t size = kInterruptStackSize + thread_size + walker_size + max_frames * sizeof(uint64_t);
  auto* memory = static_cast<char*>(platform::reserve_pages(platform::round_up(size, platform::kPageSize)));
  if (memory == nullptr) return nullptr;
  const uint32_t cookie = slots_used_.fetch_add(1, std::memory_order_relaxed);
  if (cookie >= kMaxThreads) return nullptr;

  char* above_stack = memory + kInterruptStackSize;
  auto* thread = new (above_stack) Thread;
  thread->cookie = cookie;
  thread->interrupt_stack = {reinterpret_cast<uint64_t>(memory), reinterpret_cast<uint64_t>(above_stack)};
  thread->walker_memory = above_stack + thread_size;
  thread->wait_frames = {reinterpret_cast<uint64_t*>(above_stack + thread_size + walker_size), max_frames};
  slots_[cookie].store(thread, std::memory_order_release);
  return thread;
}

Thread* ThreadRegistry::acquire(size_t max_frames) {
  uint64_t head = free_.load(std::memory_order_acquire);
  while (const auto top = static_cast<uint32_t>(head)) {
    Thread* thread = at(top - 1);
    const uint64_t rest = changed_to(head, thread->next_free.load(std::memory_order_relaxed));
    if (free_.compare_exchange_weak(head, rest, std::memory_order_acquire)) {
      free_count_.fetch_sub(1, std::memory_order_relaxed);
      new (&thread->life) ThreadLife;
      return thread;
    }
  }
  return make_slot(max_frames);
}

void ThreadRegistry::publish(Thread& thread, platform::ThreadId id) {
  thread.last_id = id;
  const Thread* other = at(by_id_[id % kMaxThreads].load(std::memory_order_relaxed));
  const platform::ThreadId other_id = other != nullptr ? other->id.load(std::memory_order_relaxed) : 0;
  if (other_id != 0 && other_id % kMaxThreads == id % kMaxThreads) ids_collided_.store(true, std::memory_order_relaxed);
  thread.id.store(id, std::memory_order_release);
  by_id_[id % kMaxThreads].store(thread.cookie, std::memory_order_relaxed);
}

void ThreadRegistry::release(Thread& thread) {
  thread.id.store(0, std::memory_order_relaxed);
  if (free_count_.fetch_add(1, std::memory_order_relaxed) >= kSlotsKeptWarm) give_back_pages(thread);
  uint64_t head = free_.load(std::memory_order_relaxed);
  do {
    thread.next_free.store(static_cast<uint32_t>(head), std::memory_order_relaxed);
  } while (!free_.compare_exchange_weak(head, changed_to(head, thread.cookie + 1), std::memory_order_release));
}

void ThreadRegistry::adopt(Thread& thread) {
  thread.cookie = slots_used_.fetch_add(1);
  thread.requests.store(0);
  thread.place.reset();
  slots_[thread.cookie].store(&thread);
  release(thread);
}

Thread* ThreadRegistry::guess(platform::ThreadId id) const {
  return id <= 0 ? nullptr : if_it_has(id, at(by_id_[id % kMaxThreads].load(std::memory_order_relaxed)));
}

Thread* ThreadRegistry::find(platform::ThreadId id) const {
  Thread* found = guess(id);
  if (!ids_collided_.load(std::memory_order_relaxed)) return found;
  for (uint32_t cookie = 0; found == nullptr && id > 0 && cookie < slots_used(); ++cookie) {
    found = if_it_has(id, at(cookie));
  }
  return found;
}

// Whoever sets the first bit queues the thread.
void ThreadRegistry::post(Thread& thread, uint32_t requests) {
  if (thread.requests.fetch_or(requests, std::memory_order_acq_rel) != 0) return;
  thread.next_request = requests_.load(std::memory_order_relaxed);
  while (!requests_.compare_exchange_weak(thread.next_request, &thread)) {
  }
}

}  // namespace strobo::recorder
