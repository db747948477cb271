// Counts the calling thread's allocations and releases, for each system's hooks.
#pragma once

#include "library/heap_sampler.h"
#include "library/hooks.h"
#include "platform/compiler.h"
#include "recorder/heap_counts.h"

namespace strobo::library {

struct OwnCounts {
  recorder::HeapCounts::Block* own_block = nullptr;
  recorder::HeapCounts::Block* shared_block = nullptr;
  uint32_t events = 0;  // If it moves during a call, that has gone through another hook and been counted there.
};
STROBO_EXTERN_THREAD_LOCAL platform::PerThread<OwnCounts> own_counts;

inline bool is_counting_heap() { return hooks_serve(recorder::feature_bit(STROBO_FEATURE_ALLOCATIONS)); }

[[gnu::noinline]] inline void count_slowly(recorder::HeapCounts::Kind kind, uint64_t bytes) {
  bool is_shared = true;
  recorder::HeapCounts::Block& block =
      own_counts->shared_block != nullptr ? *own_counts->shared_block : recorder::heap_counts.claim(is_shared);
  (is_shared ? own_counts->shared_block : own_counts->own_block) = &block;
  block.counts[kind].fetch_add(1, std::memory_order_relaxed);
  block.counts[recorder::HeapCounts::kBytes].fetch_add(bytes, std::memory_order_relaxed);
}

template <recorder::HeapCounts::Kind kKind>
void count_heap_event(uint64_t bytes) {
  recorder::HeapCounts::Block* block = own_counts->own_block;
  if (block == nullptr) [[unlikely]] {
    return count_slowly(kKind, bytes);
  }
  const auto add = [](std::atomic<uint64_t>& total, uint64_t amount) {
    total.store(total.load(std::memory_order_relaxed) + amount, std::memory_order_relaxed);
  };
  add(block->counts[kKind], 1);
  if (kKind == recorder::HeapCounts::kAllocations) add(block->counts[recorder::HeapCounts::kBytes], bytes);
}

}  // namespace strobo::library
