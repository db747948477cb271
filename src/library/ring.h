// The latest chunks of one process, in a set amount of memory. It lets go of a whole region at a time.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "format/bytes.h"

namespace strobo::library {

// The key of the process's own chunks in whatever it saves.
constexpr uint32_t kOwnProcess = 1;

class Ring {
 public:
  static constexpr uint64_t kSmallest = 256 << 10, kLargest = 1 << 30;

  // Empties it. `memory` is from kSmallest to kLargest bytes.
  void reset(std::span<uint8_t> memory);

  // `latest` is the time of its latest record, and `kept_beside` what it keeps alive outside the ring, which takes
  // room as well. False if it is larger than a region.
  bool add(format::Bytes records, int64_t latest, size_t kept_beside);

  // Takes the room of one block's header from the newest region, so that a file of the same size can hold the same.
  void charge_for_block();

  // Nothing at or after this time has been let go.
  int64_t horizon() const { return horizon_; }

  uint64_t position() const { return newest_ % count_ * region_size_ + regions_[newest_ % count_].used; }
  uint64_t generation() const { return newest_ / count_; }

  // Regions are numbered in the order of their use, and region n is at place n % region_count().
  size_t region_count() const { return count_; }
  size_t region_size() const { return region_size_; }
  uint64_t oldest() const { return newest_ < count_ ? 0 : newest_ - count_ + 1; }
  uint64_t newest() const { return newest_; }
  format::Bytes chunks(uint64_t region) const { return {start_of(region), regions_[region % count_].used}; }
  int64_t latest(uint64_t region) const { return regions_[region % count_].latest; }

 private:
  struct Region {
    size_t used = 0;
    size_t charged = 0;
    int64_t latest = 0;
  };

  uint8_t* start_of(uint64_t region) const { return memory_ + region % count_ * region_size_; }

  uint8_t* memory_ = nullptr;
  size_t count_ = 1;
  size_t region_size_ = 0;
  uint64_t newest_ = 0;
  int64_t horizon_ = 0;
  std::array<Region, 64> regions_{};
};

}  // namespace strobo::library
