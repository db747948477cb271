// The bounded memory in which records wait for the collector. SIGNAL-SAFE.
//
// Many writers, in many processes, and one collector share it with no lock, so one that stalls or dies holds nobody
// up. Any of them may also scribble on it: neither side reads or writes outside the pool whatever it finds there.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "platform/mutex.h"

namespace strobo::recorder {

// Zeroed memory is an empty pool.
class ChunkPool {
 public:
  // A chunk is a run of units within one word of the bitmap.
  static constexpr size_t kUnitSize = 2048;
  static constexpr size_t kMaxChunkUnits = 64;
  static constexpr size_t kUnits = 16384;
  static constexpr size_t kMaxChunkSize = kUnitSize * kMaxChunkUnits;

  enum class Status : uint8_t {
    kFree,
    kWriting,    // Its writer is adding a record after `used`.
    kOpen,       // Between records. The collector may close it, so an idle writer holds no memory.
    kClosed,     // The collector's, to read and free.
    kAbandoned,  // The collector gave up on a record and took those before it. The writer frees it, if it lives.
  };

  // One word, changed by compare-and-swap wherever both sides may. A release on each change and an acquire on each read
  // order the bytes below `used`, and the slot's other fields, before whoever sees the change.
  struct State {
    Status status;
    uint32_t units;
    uint32_t used;
    uint32_t generation;  // Tells a writer that its chunk has since become another's.
    bool operator==(const State&) const = default;
  };

  struct Chunk {
    uint32_t first_unit = 0;
    State state{};  // As its holder last saw it.
  };

  // Gives a chunk that is kWriting. The lowest free run is taken, to keep few pages resident.
  // A writer that `yields` leaves the last quarter to the others.
  std::optional<Chunk> claim(size_t units, uint32_t process, int64_t now, bool yields = false);

  // Fails if the other side has changed the chunk since `chunk.state`.
  bool change(Chunk& chunk, Status status, uint32_t used) {
    uint64_t expected = pack(chunk.state);
    const State next{status, chunk.state.units, used, chunk.state.generation};
    std::atomic<uint64_t>& word = slots_[chunk.first_unit].state;
    if (chunk.state.status == Status::kWriting && is_patient_.load(std::memory_order_relaxed)) {
      word.store(pack(next), std::memory_order_release);
    } else if (!word.compare_exchange_strong(expected, pack(next), std::memory_order_acq_rel)) {
      return false;
    }
    chunk.state = next;
    return true;
  }

  // For a collector that will leave every chunk alone while it is kWriting, which spares each record one atomic step.
  // Call it before any writer has the pool.
  void promise_patience() { is_patient_.store(true, std::memory_order_relaxed); }

  void free(const Chunk& chunk);

  // The bytes of calls that a trace may still write. The collector sets it before any writer has the pool.
  void set_trace_room(int64_t bytes) { trace_room_.store(bytes, std::memory_order_relaxed); }
  bool has_trace_room() const { return trace_room_.load(std::memory_order_relaxed) >= 0; }
  bool take_trace_room(int64_t bytes) { return trace_room_.fetch_sub(bytes, std::memory_order_relaxed) >= bytes; }

  std::span<uint8_t> bytes(const Chunk& chunk) {
    return {&data_[chunk.first_unit * kUnitSize], chunk.state.units * kUnitSize};
  }

  // Rung for each further megabyte that is in use. Only a collector in the writer's own process hears it.
  platform::Doorbell& doorbell() { return doorbell_; }

  // Gives back the memory of the chunks, whose content is lost.
  void discard_bytes();

  // For the collector: the first chunk at or after `unit`.
  std::optional<Chunk> find_from(size_t unit) const;
  uint32_t process(const Chunk& chunk) const {
    return slots_[chunk.first_unit].process.load(std::memory_order_relaxed);
  }
  int64_t opened_at(const Chunk& chunk) const {
    return slots_[chunk.first_unit].opened_at.load(std::memory_order_relaxed);
  }

 private:
  struct alignas(64) Slot {
    std::atomic<uint64_t> state;
    std::atomic<uint32_t> process;
    std::atomic<int64_t> opened_at;
  };

  static uint64_t pack(State state) {
    return static_cast<uint64_t>(state.status) | uint64_t{state.units} << 3 | uint64_t{state.used} << 10 |
           uint64_t{state.generation} << 32;
  }

  std::atomic<bool> is_patient_;
  alignas(64) platform::Doorbell doorbell_;
  std::atomic<int64_t> trace_room_;
  std::array<std::atomic<uint64_t>, kUnits / kMaxChunkUnits> taken_;
  std::array<Slot, kUnits> slots_;  // A chunk uses that of its first unit.
  alignas(4096) std::array<uint8_t, kUnits * kUnitSize> data_;
};

}  // namespace strobo::recorder
