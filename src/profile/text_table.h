#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace strobo::profile {

// Holds each distinct text once. Id 0 is the empty text. Views stay valid as the table grows or is moved.
class TextTable {
 public:
  TextTable() { intern({}); }
  TextTable(TextTable&&) = default;
  TextTable& operator=(TextTable&&) = default;

  uint32_t intern(std::string_view text) {
    auto entry = ids_.lower_bound(text);
    if (entry == ids_.end() || entry->first != text) {
      entry = ids_.emplace_hint(entry, text, texts_.size());
      texts_.emplace_back(entry->first);
    }
    return entry->second;
  }

  std::string_view operator[](uint32_t id) const { return texts_[id]; }
  size_t size() const { return texts_.size(); }

 private:
  std::map<std::string, uint32_t, std::less<>> ids_;
  std::vector<std::string_view> texts_;
};

}  // namespace strobo::profile
