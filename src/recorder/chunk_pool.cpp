// SIGNAL-SAFE.
#include "recorder/chunk_pool.h"

#include <bit>

#include "platform/memory.h"

namespace strobo::recorder {
namespace {

using State = ChunkPool::State;
constexpr size_t kWordUnits = ChunkPool::kMaxChunkUnits;

State unpack(uint64_t word) {
  return {static_cast<ChunkPool::Status>(word & 7), static_cast<uint32_t>(word >> 3 & 0x7f),
          static_cast<uint32_t>(word >> 10 & 0x3fffff), static_cast<uint32_t>(word >> 32)};
}

uint64_t run_of(size_t units, size_t first) { return (~uint64_t{0} >> (kWordUnits - units)) << first; }

// A bit for each place where `units` free ones begin.
uint64_t free_runs(uint64_t taken, size_t units) {
  uint64_t starts = ~taken;
  for (size_t length = 1; length < units && starts != 0; ++length) starts &= starts >> 1;
  return starts;
}

}  // namespace

std::optional<ChunkPool::Chunk> ChunkPool::claim(size_t units, uint32_t process, int64_t now, bool yields) {
  constexpr size_t kUnitsPerRing = 512;
  if (units == 0 || units > kMaxChunkUnits) return std::nullopt;
  for (size_t word = 0; word < taken_.size() / 4 * (yields ? 3 : 4); ++word) {
    uint64_t taken = taken_[word].load(std::memory_order_relaxed);
    while (const uint64_t starts = free_runs(taken, units)) {
      const size_t first = std::countr_zero(starts);
      if (!taken_[word].compare_exchange_weak(taken, taken | run_of(units, first), std::memory_order_acquire)) continue;
      Chunk chunk{.first_unit = static_cast<uint32_t>(word * kWordUnits + first)};
      Slot& slot = slots_[chunk.first_unit];
      const uint32_t generation = unpack(slot.state.load(std::memory_order_relaxed)).generation + 1;
      chunk.state = {Status::kWriting, static_cast<uint32_t>(units), 0, generation};
      slot.process.store(process, std::memory_order_relaxed);
      slot.opened_at.store(now, std::memory_order_relaxed);
      slot.state.store(pack(chunk.state), std::memory_order_release);
      if (word != 0 && chunk.first_unit % kUnitsPerRing == 0) doorbell_.ring();
      return chunk;
    }
  }
  return std::nullopt;
}

void ChunkPool::free(const Chunk& chunk) {
  slots_[chunk.first_unit].state.store(pack({.generation = chunk.state.generation}), std::memory_order_relaxed);
  taken_[chunk.first_unit / kWordUnits].fetch_and(~run_of(chunk.state.units, chunk.first_unit % kWordUnits),
                                                  std::memory_order_release);
}

void ChunkPool::discard_bytes() {
  const auto start = reinterpret_cast<uint64_t>(data_.data());
  platform::discard_pages(start, start + data_.size());
}

std::optional<ChunkPool::Chunk> ChunkPool::find_from(size_t unit) const {
  while (unit < kUnits) {
    const uint64_t taken = taken_[unit / kWordUnits].load(std::memory_order_relaxed) >> unit % kWordUnits;
    if (taken == 0) {
      unit += kWordUnits - unit % kWordUnits;
      continue;
    }
    unit += std::countr_zero(taken);
    const State state = unpack(slots_[unit].state.load(std::memory_order_acquire));
    const bool fits =
        state.units != 0 && unit % kWordUnits + state.units <= kWordUnits && state.used <= state.units * kUnitSize;
    if (state.status != Status::kFree && fits) return Chunk{static_cast<uint32_t>(unit), state};
    ++unit;
  }
  return std::nullopt;
}

}  // namespace strobo::recorder
