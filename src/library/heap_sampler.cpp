// Points fall on a thread's allocated bytes at random gaps, and an allocation stands for one mean gap for each point
// in it. One that is larger than that gap is always picked, and stands for itself.
#include "library/heap_sampler.h"

#include "library/heap_counting.h"
#include "library/markers.h"
#include "recorder/instance.h"

namespace strobo::library {
namespace {

using recorder::core;
using recorder::SinkMask;

constexpr int64_t kMeanGap = format::kMeanAllocationGap;

std::atomic<uint64_t> last_id{0};
STROBO_THREAD_LOCAL platform::PerThread<uint64_t> own_random_state;

// From 1 to kMeanGap.
int64_t random_part() {
  uint64_t& random_state = *own_random_state;
  if (random_state == 0) random_state = platform::now() * 0x9e3779b97f4a7c15;
  random_state = random_state * 6364136223846793005 + 1442695040888963407;
  return static_cast<int64_t>(random_state >> 32) % kMeanGap + 1;
}

uint64_t bytes_stood_for(int64_t& left, size_t size) {
  if (size >= kMeanGap) return size;
  // As far as the next point is from a byte that is chosen at random.
  if (left == 0)
    left = random_part() > kMeanGap / 2 ? random_part() / 2 + 1 : kMeanGap / 2 + std::min(random_part(), random_part());
  uint64_t bytes = 0;
  for (left -= static_cast<int64_t>(size); left <= 0; left += kMeanGap / 2 + random_part()) bytes += kMeanGap;
  return bytes;
}

void note_unwatched(SinkMask sinks) {
  core->output.notice(recorder::Topic::kUnwatched,
                      "So much memory was live that some is missing from the metric 'live'.", sinks);
}

}  // namespace

STROBO_THREAD_LOCAL platform::PerThread<std::array<int64_t, 2>> bytes_until_pick;

STROBO_THREAD_LOCAL platform::PerThread<OwnCounts> own_counts;

constinit WatchedObjects watched_objects;

bool WatchedObjects::add(HeapKey key, uint64_t id) {
  for (Slot& slot : slots_[bucket_of(key)]) {
    if (HeapKey none = 0; !slot.key.compare_exchange_strong(none, key)) continue;
    slot.id.store(id, std::memory_order_relaxed);
    counts_[bucket_of(key)].fetch_add(1, std::memory_order_relaxed);
    return true;
  }
  return false;
}

std::optional<uint64_t> WatchedObjects::take(HeapKey key) {
  for (Slot& slot : slots_[bucket_of(key)]) {
    if (key == 0 || slot.key.load(std::memory_order_relaxed) != key) continue;
    const uint64_t id = slot.id.load(std::memory_order_relaxed);
    counts_[bucket_of(key)].fetch_sub(1, std::memory_order_relaxed);
    slot.key.store(0, std::memory_order_release);
    return id;
  }
  return std::nullopt;
}

void pick_allocation(format::Heap heap, const void* object, size_t size, uintptr_t caller) {
  const uint64_t bytes = bytes_stood_for((*bytes_until_pick)[static_cast<size_t>(heap)], size);
  if (bytes == 0) return;
  // An earlier object here was freed unseen.
  if (const std::optional<uint64_t> stale = stop_watching(heap_key(heap, object))) record_release(*stale);
  call_from_hook(caller, [&](recorder::Annotations& annotations, CallSite site) {
    const SinkMask sinks = core->output.having(sinks_of(annotations), STROBO_FEATURE_ALLOCATIONS);
    const Marking marking(annotations.scopes());
    if (sinks == 0 || !marking) return;
    const format::Sample sample = own_stack(annotations, site);
    format::Allocation record{sample.time, last_id.fetch_add(1) + 1, heap, bytes};
    if (!watched_objects.add(heap_key(heap, object), record.id)) {
      record.id = 0;
      note_unwatched(sinks);
    }
    for (const size_t index : recorder::Sinks(sinks)) {
      record.stack = encode_stack(annotations, index, sample);
      if (!writer_to(annotations, index).write(record))
        core->output.count(recorder::sink_bit(index), &recorder::Sink::dropped_markers);
    }
  });
}

// Also to a sink that is paused, or does not select this thread.
void record_release(uint64_t id) {
  const SinkMask sinks = core->output.having(core->output.open(), STROBO_FEATURE_ALLOCATIONS);
  if (sinks == 0) return;
  const format::Release record{static_cast<uint64_t>(platform::now()), id};
  recorder::Annotations* annotations = annotations_in_hook();
  std::optional<Marking> marking;
  if (annotations != nullptr) marking.emplace(annotations->scopes());
  for (const size_t index : recorder::Sinks(sinks)) {
    if (marking && *marking && writer_to(*annotations, index).write(record)) continue;
    if (!core->output.write(recorder::sink_bit(index), record))
      core->output.count(recorder::sink_bit(index), &recorder::Sink::dropped_markers);
  }
}

void note_runtime_allocation(const void* object, size_t size, uintptr_t caller) {
  if (object != nullptr) note_allocation(format::Heap::kRuntime, object, size, caller);
}

void note_runtime_move(const void* from, const void* to) {
  const std::optional<uint64_t> id = stop_watching(heap_key(format::Heap::kRuntime, from));
  if (!id || watched_objects.add(heap_key(format::Heap::kRuntime, to), *id)) return;
  record_release(*id);
  note_unwatched(core->output.having(core->output.open(), STROBO_FEATURE_ALLOCATIONS));
}

void note_runtime_release(const void* object) {
  if (const std::optional<uint64_t> id = stop_watching(heap_key(format::Heap::kRuntime, object))) record_release(*id);
}

}  // namespace strobo::library
