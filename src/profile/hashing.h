// Hashing for keys that come from a file. The seed differs at each run, so no file can be built to collide.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <utility>

namespace strobo::profile {

uint64_t hash_seed();

class Hasher {
 public:
  size_t operator()(uint64_t key) const noexcept {
    key = (key ^ seed_) * 0x9e3779b97f4a7c15;
    key = (key ^ key >> 32) * 0xd6e8feb86659fd93;
    return key ^ key >> 32;
  }

  size_t operator()(const std::pair<uint64_t, uint64_t>& key) const noexcept {
    return (*this)((*this)(key.first) + key.second);
  }

  size_t operator()(std::string_view text) const;

 private:
  uint64_t seed_ = hash_seed();
};

constexpr uint64_t pack(uint32_t high, uint32_t low) { return uint64_t{high} << 32 | low; }

template <typename Value>
using NumberMap = std::unordered_map<uint64_t, Value, Hasher>;

template <typename Value>
using PairMap = std::unordered_map<std::pair<uint64_t, uint64_t>, Value, Hasher>;

}  // namespace strobo::profile
