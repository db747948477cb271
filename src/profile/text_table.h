#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "profile/hashing.h"

namespace strobo::profile {

// Holds each distinct text once. Id 0 is the empty text. Views stay valid as the table grows or is moved.
class TextTable {
 public:
  TextTable() { intern({}); }
  TextTable(TextTable&&) noexcept = default;
  TextTable& operator=(TextTable&&) = default;

  uint32_t intern(std::string_view text) {
    if (const auto entry = ids_.find(text); entry != ids_.end()) return entry->second;
    texts_.emplace_back(kept_.emplace_back(text));
    return ids_[texts_.back()] = texts_.size() - 1;
  }

  std::string_view operator[](uint32_t id) const { return texts_[id]; }
  size_t size() const { return texts_.size(); }

 private:
  std::deque<std::string> kept_;
  std::unordered_map<std::string_view, uint32_t, Hasher> ids_;
  std::vector<std::string_view> texts_;
};

}  // namespace strobo::profile
