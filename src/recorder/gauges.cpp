// SIGNAL-SAFE.
#include "recorder/gauges.h"

#include <bit>
#include <utility>

#include "platform/memory.h"
#include "recorder/heap_counts.h"

namespace strobo::recorder {
namespace {

constexpr int64_t kPeriod = 20 * platform::kMillisecond;
constexpr size_t kResident = 0, kMinor = 1, kMajor = 2, kFirstOfHeap = 3;
constexpr auto kNames = std::to_array<std::string_view>(
    {"resident bytes", "minor page faults", "major page faults", "allocations", "allocated bytes", "frees"});

}  // namespace

Gauges::Values Gauges::values(bool with_memory) {
  const platform::PageFaults faults = with_memory ? platform::page_faults() : platform::PageFaults{};
  has_all_faults_as_minor_ = !faults.are_told_apart;
  return {with_memory ? inspector_.resident_bytes() : 0,
          faults.minor,
          faults.major,
          heap_counts.sum(HeapCounts::kAllocations),
          heap_counts.sum(HeapCounts::kBytes),
          heap_counts.sum(HeapCounts::kFrees)};
}

void Gauges::open(size_t index) {
  at_start_[index] = values(output_[index].has(STROBO_FEATURE_MEMORY));
  at_start_[index][kResident] = 0;
  written_[index].fill(UINT64_MAX);
}

int64_t Gauges::read() {
  const SinkMask memory = output_.having(output_.live(), STROBO_FEATURE_MEMORY);
  const SinkMask heap = STROBO_COUNTS_HEAP ? output_.having(output_.live(), STROBO_FEATURE_ALLOCATIONS) : 0;
  if ((memory | heap) == 0) return platform::kNever;
  const Values all = values(memory != 0);
  const int64_t now = platform::now();
  for (size_t gauge = all[kResident] == 0 ? kResident + 1 : 0; gauge < kCount; ++gauge) {
    if (has_all_faults_as_minor_ && gauge == kMajor) continue;
    const std::string_view name = has_all_faults_as_minor_ && gauge == kMinor ? "page faults" : kNames[gauge];
    for (const size_t index : Sinks(gauge < kFirstOfHeap ? memory : heap)) {
      const uint64_t value = all[gauge] - at_start_[index][gauge];
      if (std::exchange(written_[index][gauge], value) == value) continue;
      outlets_.to(output_, index)
          .write(
              format::Counter{static_cast<uint64_t>(now), name, std::bit_cast<uint64_t>(static_cast<double>(value))});
    }
  }
  return now + kPeriod;
}

}  // namespace strobo::recorder
