#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "profile/annotations.h"
#include "profile/hashing.h"

namespace strobo::profile {

// Maps two numbers to an index, in one array, for what is looked up once or more for each sample.
class FlatIndex {
 public:
  // The index that the key has, which is `index` if it had none.
  uint32_t find_or_add(uint64_t first, uint32_t second, uint32_t index) {
    Slot& slot = slots_[place_of(first, second)];
    if (slot.index != kNone) return slot.index;
    slot = {first, second, index};
    if (++used_ * 2 > slots_.size()) grow();
    return index;
  }

  // kNone if it has none.
  uint32_t find(uint64_t first, uint32_t second) const { return slots_[place_of(first, second)].index; }

 private:
  struct Slot {
    uint64_t first = 0;
    uint32_t second = 0;
    uint32_t index = kNone;
  };

  size_t place_of(uint64_t first, uint32_t second) const {
    const size_t mask = slots_.size() - 1;
    size_t place = hash_(std::pair<uint64_t, uint64_t>(second, first)) & mask;
    while (slots_[place].index != kNone && (slots_[place].first != first || slots_[place].second != second))
      place = (place + 1) & mask;
    return place;
  }

  void grow() {
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
      if (slot.index != kNone) slots_[place_of(slot.first, slot.second)] = slot;
    }
  }

  std::vector<Slot> slots_ = std::vector<Slot>(16);
  size_t used_ = 0;
  Hasher hash_;
};

}  // namespace strobo::profile
