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

void ChunkWriter::give_up_chunk(bool is_full) {
  const bool was_ours = is_full && pool_->change(chunk_, Status::kClosed, chunk_.state.used);
  next_units_ = std::clamp(was_ours ? next_units_ * 2 : next_units_ / 2, 1, kLargestUsualUnits);
  has_chunk_ = false;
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

}  // namespace strobo::recorder
