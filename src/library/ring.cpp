#include "library/ring.h"

#include <algorithm>

#include "library/blocks.h"

namespace strobo::library {

void Ring::reset(std::span<uint8_t> memory) {
  constexpr size_t kSmallestRegion = 64 << 10;
  *this = {};
  memory_ = memory.data();
  count_ = std::min(memory.size() / kSmallestRegion, regions_.size());
  region_size_ = memory.size() / count_;
}

bool Ring::add(format::Bytes records, int64_t latest, size_t kept_beside) {
  // A block that has not been charged for yet, one that was charged when the region was full, and the gap after them.
  const size_t room = region_size_ - 3 * format::kBlockHeaderSize;
  const size_t size = kMaxChunkPrefix + records.size();
  if (size > room) return false;
  if (const Region& last = regions_[newest_ % count_]; last.used + last.charged + size > room) {
    Region& next = regions_[++newest_ % count_];
    if (next.used != 0) horizon_ = std::max(horizon_, next.latest + 1);
    next = {};
  }
  Region& region = regions_[newest_ % count_];
  uint8_t* out = format::put_varint(format::put_varint(start_of(newest_) + region.used, kOwnProcess), records.size());
  region.used = std::ranges::copy(records, out).out - start_of(newest_);
  region.charged += kept_beside;
  region.latest = std::max(region.latest, latest);
  return true;
}

void Ring::charge_for_block() { regions_[newest_ % count_].charged += format::kBlockHeaderSize; }

}  // namespace strobo::library
