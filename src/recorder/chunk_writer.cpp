// SIGNAL-SAFE.
#include "recorder/chunk_writer.h"

#include <algorithm>

#include "platform/clock.h"

namespace strobo::recorder {
namespace {

using Status = ChunkPool::Status;
constexpr int kLargestUsualUnits = 16;

}  // namespace

bool ChunkWriter::write(const format::Sample& sample) {
  if (!resume(samples_.max_encoded_size(sample)) && !start_chunk(format::SampleEncoder().max_encoded_size(sample))) {
    return false;
  }
  return commit(samples_.encode(cursor(), sample));
}

void ChunkWriter::close() {
  if (has_chunk_) pool_->change(chunk_, Status::kClosed, chunk_.state.used);
  has_chunk_ = false;
}

bool ChunkWriter::resume(size_t size) {
  if (!has_chunk_) return false;
  const bool fits = chunk_.state.used + size <= pool_->bytes(chunk_).size();
  const bool still_ours = pool_->change(chunk_, fits ? Status::kWriting : Status::kClosed, chunk_.state.used);
  if (fits && still_ours) return true;
  next_units_ = std::clamp(still_ours ? next_units_ * 2 : next_units_ / 2, 1, kLargestUsualUnits);
  has_chunk_ = false;
  return false;
}

bool ChunkWriter::start_chunk(size_t size) {
  const size_t units = std::max<size_t>(next_units_, (size + ChunkPool::kUnitSize - 1) / ChunkPool::kUnitSize);
  const std::optional<ChunkPool::Chunk> claimed = pool_->claim(units, process_, platform::now(), yields_);
  if (!claimed) {
    next_units_ = 1;
    return false;
  }
  chunk_ = *claimed;
  has_chunk_ = true;
  samples_.reset();
  return true;
}

bool ChunkWriter::commit(const uint8_t* end) {
  if (pool_->change(chunk_, Status::kOpen, end - pool_->bytes(chunk_).data())) return true;
  pool_->free(chunk_);  // Abandoned.
  has_chunk_ = false;
  return false;
}

}  // namespace strobo::recorder
