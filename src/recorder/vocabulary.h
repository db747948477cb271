// The names of states and of features. They outlast `fork`. SIGNAL-SAFE.
#pragma once

#include <strobo/strobo.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>

namespace strobo::recorder {

// Number 0 has no name. One thread at a time adds a name, and then stores the count with release; any may read.
class Vocabulary {
 public:
  static constexpr uint32_t kCapacity = STROBO_STATE_COUNT;
  static constexpr size_t kLongestName = 63;

  constexpr Vocabulary(std::initializer_list<std::string_view> names) : size_(names.size() + 1) {
    for (size_t number = 1; const std::string_view name : names) std::ranges::copy(name, names_[number++].begin());
  }

  uint32_t size() const { return size_.load(std::memory_order_acquire); }

  // It ends in a zero. Empty for a number that is not in use.
  std::string_view at(uint32_t number) const { return number != 0 && number < size() ? names_[number].data() : ""; }

  std::optional<uint32_t> find(std::string_view name) const {
    for (uint32_t number = 0; number < size(); ++number) {
      if (at(number) == name) return number;
    }
    return std::nullopt;
  }

  // `name` is at most kLongestName bytes. Nothing if there is no room.
  std::optional<uint32_t> find_or_add(std::string_view name) {
    const uint32_t number = find(name).value_or(size());
    if (number == kCapacity) return std::nullopt;
    if (number < size()) return number;
    std::ranges::copy(name, names_[number].begin());
    size_.store(number + 1, std::memory_order_release);
    return number;
  }

 private:
  std::array<std::array<char, kLongestName + 1>, kCapacity> names_{};
  std::atomic<uint32_t> size_;
};

inline constinit Vocabulary state_names{"script", "gc", "compiler", "external", "idle"};
inline constinit Vocabulary feature_names{"stacks",      "leaf",         "script", "tracks", "tasks", "privacy",
                                          "allocations", "mainthreadio", "fileio", "memory", "power"};

}  // namespace strobo::recorder
