// The collector's way out of the pool.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "format/bytes.h"
#include "platform/clock.h"
#include "recorder/chunk_pool.h"

namespace strobo::recorder {

class ChunkDrain {
 public:
  // A record waits no longer than this for the rest of its chunk.
  static constexpr int64_t kOldestOpenChunk = 250 * platform::kMillisecond;
  // A writer that stays inside one record for so long has been killed or stopped.
  static constexpr int64_t kPatience = 2 * platform::kSecond;

  explicit ChunkDrain(ChunkPool& pool) : pool_(pool) {}

  // Calls take(process, records) with a private copy of each chunk that is due, or of all if this is the `last` time.
  template <typename Take>
  void drain(int64_t now, bool last, Take take) {
    using Status = ChunkPool::Status;
    for (auto chunk = pool_.find_from(0); chunk; chunk = pool_.find_from(chunk->first_unit + chunk->state.units)) {
      // A process in another time namespace may seem to be in the future.
      const int64_t opened_at = pool_.opened_at(*chunk);
      const bool old = last || opened_at > now + kOldestOpenChunk || opened_at < now - kOldestOpenChunk;
      if (chunk->state.status == Status::kOpen && old) pool_.change(*chunk, Status::kClosed, chunk->state.used);
      const bool closed = chunk->state.status == Status::kClosed;
      if (!closed && !last && !(chunk->state.status == Status::kWriting && is_stuck(*chunk, now))) continue;
      if (chunk->state.status == Status::kAbandoned) continue;
      // Copy first: once it is abandoned, a writer that wakes up may free it.
      const uint32_t process = pool_.process(*chunk);
      std::copy_n(pool_.bytes(*chunk).data(), chunk->state.used, copy_.data());
      if (closed) pool_.free(*chunk);
      if (closed || last || pool_.change(*chunk, Status::kAbandoned, chunk->state.used)) {
        take(process, format::Bytes(copy_.data(), chunk->state.used));
      }
    }
  }

 private:
  struct Sighting {
    ChunkPool::State state{};
    int64_t since = 0;
  };

  bool is_stuck(const ChunkPool::Chunk& chunk, int64_t now) {
    Sighting& seen = writing_[chunk.first_unit];
    if (seen.state != chunk.state) seen = {chunk.state, now};
    return now - seen.since > kPatience;
  }

  ChunkPool& pool_;
  std::array<Sighting, ChunkPool::kUnits> writing_{};
  std::array<uint8_t, ChunkPool::kMaxChunkSize> copy_{};
};

}  // namespace strobo::recorder
