#pragma once

#include <cstdint>
#include <map>
#include <utility>

namespace strobo::symbols {

// Ranges that do not overlap, or only as duplicates, each with a value. A linker leaves what it discards at 0.
template <typename Value>
class RangeMap {
 public:
  void add(uint64_t start, uint64_t end, Value value) {
    if (start != 0 && start < end) entries_.insert({start, {end, std::move(value)}});
  }

  const Value* find(uint64_t address) const {
    const auto after = entries_.upper_bound(address);
    if (after == entries_.begin()) return nullptr;
    const auto& [end, value] = std::prev(after)->second;
    return address < end ? &value : nullptr;
  }

 private:
  std::map<uint64_t, std::pair<uint64_t, Value>> entries_;
};

}  // namespace strobo::symbols
