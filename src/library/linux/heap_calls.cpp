// Hooks for the C library's allocator, and for one that takes its place, such as jemalloc.
//
// All their arguments and results are words, so one kind of hook passes on any of them.
#include <utility>

#include "library/heap_sampler.h"
#include "library/hooks.h"
#include "platform/redirection.h"
#include "recorder/heap_counts.h"

namespace strobo::library {
namespace {

using format::Heap;
using recorder::HeapCounts;

enum class Shape : uint8_t { kSize, kCountAndSize, kAlignmentAndSize, kThroughPointer, kResize, kFree };

struct HeapCall {
  std::string_view name;
  Shape shape;
};

// An allocator that has operators new and delete of its own does not go through `malloc` for them.
constexpr auto kCalls = std::to_array<HeapCall>({
    {"malloc", Shape::kSize},
    {"calloc", Shape::kCountAndSize},
    {"realloc", Shape::kResize},
    {"free", Shape::kFree},
    {"aligned_alloc", Shape::kAlignmentAndSize},
    {"memalign", Shape::kAlignmentAndSize},
    {"posix_memalign", Shape::kThroughPointer},
    {"valloc", Shape::kSize},
    {"pvalloc", Shape::kSize},
    {"mallocx", Shape::kSize},
    {"rallocx", Shape::kResize},
    {"dallocx", Shape::kFree},
    {"sdallocx", Shape::kFree},
    {"_Znwm", Shape::kSize},
    {"_Znam", Shape::kSize},
    {"_ZnwmRKSt9nothrow_t", Shape::kSize},
    {"_ZnamRKSt9nothrow_t", Shape::kSize},
    {"_ZnwmSt11align_val_t", Shape::kSize},
    {"_ZnamSt11align_val_t", Shape::kSize},
    {"_ZnwmSt11align_val_tRKSt9nothrow_t", Shape::kSize},
    {"_ZnamSt11align_val_tRKSt9nothrow_t", Shape::kSize},
    {"_ZdlPv", Shape::kFree},
    {"_ZdaPv", Shape::kFree},
    {"_ZdlPvm", Shape::kFree},
    {"_ZdaPvm", Shape::kFree},
    {"_ZdlPvRKSt9nothrow_t", Shape::kFree},
    {"_ZdaPvRKSt9nothrow_t", Shape::kFree},
    {"_ZdlPvSt11align_val_t", Shape::kFree},
    {"_ZdaPvSt11align_val_t", Shape::kFree},
    {"_ZdlPvmSt11align_val_t", Shape::kFree},
    {"_ZdaPvmSt11align_val_t", Shape::kFree},
    {"_ZdlPvSt11align_val_tRKSt9nothrow_t", Shape::kFree},
    {"_ZdaPvSt11align_val_tRKSt9nothrow_t", Shape::kFree},
});

// Each is written once, before its hook can be called.
constinit std::array<void*, kCalls.size()> originals{};

struct OwnCounts {
  HeapCounts::Block* block = nullptr;
  bool is_shared = false;
  uint32_t events = 0;  // If it moves during a call, that has gone through another hook and been counted there.
};
constinit thread_local OwnCounts own __attribute__((tls_model("initial-exec")));

bool is_on() { return hooks_serve(recorder::feature_bit(STROBO_FEATURE_ALLOCATIONS)); }

void count(HeapCounts::Kind kind, uint64_t amount) {
  if (own.block == nullptr) [[unlikely]] {
    own.block = &recorder::heap_counts.claim(own.is_shared);
  }
  std::atomic<uint64_t>& total = own.block->counts[kind];
  if (own.is_shared) [[unlikely]] {
    total.fetch_add(amount, std::memory_order_relaxed);
  } else {
    total.store(total.load(std::memory_order_relaxed) + amount, std::memory_order_relaxed);
  }
}

void note_allocated(const void* object, size_t size, uintptr_t caller) {
  if (object == nullptr || !is_on()) return;
  ++own.events;
  count(HeapCounts::kAllocations, 1);
  count(HeapCounts::kBytes, size);
  note_allocation(Heap::kNative, object, size, caller);
}

void note_freed() {
  ++own.events;
  if (is_on()) count(HeapCounts::kFrees, 1);
}

template <size_t kIndex>
__attribute__((flatten)) void* hook(uintptr_t first, uintptr_t second, uintptr_t third) {
  constexpr Shape kShape = kCalls[kIndex].shape;
  const auto original = reinterpret_cast<decltype(&hook<kIndex>)>(originals[kIndex]);
  const auto caller = reinterpret_cast<uintptr_t>(__builtin_dwarf_cfa());
  const HeapKey key = heap_key(Heap::kNative, reinterpret_cast<void*>(first));
  const std::optional<uint64_t> watched =
      kShape == Shape::kFree || kShape == Shape::kResize ? stop_watching(key) : std::nullopt;
  const uint32_t events = own.events;
  void* result = original(first, second, third);
  const bool is_counted = own.events != events;

  if constexpr (kShape == Shape::kFree || kShape == Shape::kResize) {
    if (kShape == Shape::kResize && result == nullptr && second != 0) {
      if (watched && !watched_objects.add(key, *watched)) record_release(*watched);
      return result;
    }
    if (watched) record_release(*watched);
    if (first != 0 && !is_counted) note_freed();
  }
  if (kShape == Shape::kFree || is_counted) return result;
  if constexpr (kShape == Shape::kThroughPointer) {
    if (static_cast<int>(reinterpret_cast<uintptr_t>(result)) == 0)
      note_allocated(*reinterpret_cast<void**>(first), third, caller);
  } else {
    note_allocated(result,
                   kShape == Shape::kSize           ? first
                   : kShape == Shape::kCountAndSize ? first * second
                                                    : second,
                   caller);
  }
  return result;
}

template <size_t... kIndices>
bool hook_all(std::index_sequence<kIndices...> /*indices*/) {
  const std::array redirections{platform::Redirection{kCalls[kIndices].name, reinterpret_cast<void*>(&hook<kIndices>),
                                                      &originals[kIndices], "malloc"}...};
  return platform::redirect(redirections).misses_calls;
}

}  // namespace

bool hook_heap_calls() { return hook_all(std::make_index_sequence<kCalls.size()>()); }

}  // namespace strobo::library
