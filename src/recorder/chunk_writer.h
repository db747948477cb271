// One writer's way into the pool. It never waits: a record that finds no room is refused. SIGNAL-SAFE.
#pragma once

#include <cstdint>
#include <optional>

#include "format/codec.h"
#include "format/sample.h"
#include "recorder/chunk_pool.h"

namespace strobo::recorder {

// Not reentrant: code that a handler can interrupt needs a writer of its own.
class ChunkWriter {
 public:
  ChunkWriter() = default;
  // `yields` is as for ChunkPool::claim.
  ChunkWriter(ChunkPool& pool, uint32_t process, bool yields = false)
      : pool_(&pool), process_(process), yields_(yields) {}

  uint32_t process() const { return process_; }

  template <typename Record>
  bool write(const Record& record) {
    const size_t size = format::max_encoded_size(record);
    return (resume(size) || start_chunk(size)) && commit(format::encode(cursor(), record));
  }

  bool write(const format::Sample& sample);

  // Hands the chunk to the collector now.
  void close();

 private:
  bool resume(size_t size) {
    if (!has_chunk_) return false;
    const bool fits = chunk_.state.used + size <= pool_->bytes(chunk_).size();
    if (fits && pool_->change(chunk_, ChunkPool::Status::kWriting, chunk_.state.used)) return true;
    give_up_chunk(!fits);
    return false;
  }

  bool commit(const uint8_t* end) {
    if (pool_->change(chunk_, ChunkPool::Status::kOpen, end - pool_->bytes(chunk_).data())) return true;
    pool_->free(chunk_);  // Abandoned.
    has_chunk_ = false;
    return false;
  }

  void give_up_chunk(bool is_full);
  bool start_chunk(size_t size);
  uint8_t* cursor() { return pool_->bytes(chunk_).data() + chunk_.state.used; }

  ChunkPool* pool_ = nullptr;
  uint32_t process_ = 0;
  bool yields_ = false;
  bool has_chunk_ = false;
  uint8_t next_units_ = 1;  // Grows while chunks fill up, and shrinks while the collector takes them half empty.
  ChunkPool::Chunk chunk_;
  format::SampleEncoder samples_;
};

}  // namespace strobo::recorder
