#pragma once

#include <cstdint>
#include <vector>

#include "profile/annotations.h"

namespace strobo::exports {

// Numbers from 0 those of a table's entries that get used, in the order of their first use.
class Renumbering {
 public:
  explicit Renumbering(size_t table_size) : numbers_(table_size, profile::kNone) {}

  uint32_t operator()(uint32_t index) {
    if (numbers_[index] == profile::kNone) {
      numbers_[index] = used_.size();
      used_.push_back(index);
    }
    return numbers_[index];
  }

  // kNone if it has not been used.
  uint32_t find(uint32_t index) const { return numbers_[index]; }

  // For each number, its index in the table.
  const std::vector<uint32_t>& used() const { return used_; }

  // This costs only as much as was used.
  void clear() {
    for (const uint32_t index : used_) numbers_[index] = profile::kNone;
    used_.clear();
  }

 private:
  std::vector<uint32_t> numbers_;
  std::vector<uint32_t> used_;
};

}  // namespace strobo::exports
