// Hooks for the C library's allocator, and for one that takes its place, such as jemalloc.
//
// All their arguments and results are words, so one kind of hook passes on any of them.
#include <utility>

#include "library/heap_counting.h"
#include "platform/compiler.h"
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

void note_allocated(const void* object, size_t size, uintptr_t caller) {
  if (object == nullptr || !is_counting_heap()) [[unlikely]] {
    return;
  }
  ++own_counts->events;
  count_heap_event<HeapCounts::kAllocations>(size);
  note_allocation(Heap::kNative, object, size, caller);
}

void note_freed() {
  ++own_counts->events;
  if (is_counting_heap()) [[likely]] {
    count_heap_event<HeapCounts::kFrees>(0);
  }
}

using Call = void* (*)(uintptr_t, uintptr_t, uintptr_t);

// Apart, so that the usual release keeps nothing in registers for it.
__attribute__((noinline)) void* release_watched(uintptr_t object, uintptr_t second, uintptr_t third, Call original) {
  const std::optional<uint64_t> watched = stop_watching(heap_key(Heap::kNative, reinterpret_cast<void*>(object)));
  const uint32_t events = own_counts->events;
  original(object, second, third);
  if (watched) record_release(*watched);
  if (object != 0 && own_counts->events == events) note_freed();
  return nullptr;
}

template <size_t kIndex>
__attribute__((flatten)) void* hook(uintptr_t first, uintptr_t second, uintptr_t third) {
  constexpr Shape kShape = kCalls[kIndex].shape;
  const auto original = reinterpret_cast<Call>(originals[kIndex]);
  const auto caller = STROBO_CALLERS_SP();
  const HeapKey key = heap_key(Heap::kNative, reinterpret_cast<void*>(first));
  if (kShape == Shape::kFree && (first == 0 || watched_objects.may_have(key))) [[unlikely]] {
    return release_watched(first, second, third, original);
  }
  // The others may be built on it, but it is built on none of them.
  if constexpr (kCalls[kIndex].name == "free") {
    note_freed();
    return original(first, second, third);
  }
  const uint64_t watched = kShape == Shape::kResize ? stop_watching(key).value_or(0) : 0;
  const uint32_t events = own_counts->events;
  void* result = original(first, second, third);
  const bool is_counted = own_counts->events != events;

  if (kShape == Shape::kResize && result == nullptr && second != 0) {
    if (watched != 0 && !watched_objects.add(key, watched)) record_release(watched);
    return result;
  }
  if (watched != 0) record_release(watched);
  if ((kShape == Shape::kFree || (kShape == Shape::kResize && first != 0)) && !is_counted) note_freed();
  if (kShape == Shape::kFree) return nullptr;
  if (is_counted) return result;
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
