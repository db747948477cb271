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
  bool resume(size_t size);
  bool start_chunk(size_t size);
  bool commit(const uint8_t* end);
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
