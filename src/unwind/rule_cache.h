// Rules already worked out, shared by all the walkers of a process. SIGNAL-SAFE.
#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "unwind/rule.h"

namespace strobo::unwind {

// Zeroed memory is an empty cache. Any thread reads and writes any entry, at any time, with relaxed ordering: an
// entry holds a checksum of its key and its words in place of the key, so a torn one is just a miss.
// An empty entry matches the key 0.
//
// After an interrupt, each page that a walk touches costs as much as ten steps. So return addresses go first in a
// table that has one page for each page of code, and only those that find no room there go in a sparse one.
class RuleCache {
 public:
  bool find(uint64_t key, AddressKind kind, Rule& rule) const {
    if (kind == AddressKind::kInterrupted) return interrupted_[interrupted_index(key)].load(key, rule);
    const Set& dense = dense_[dense_index(key)];
    if (dense.first.load(key, rule)) [[likely]] {
      return true;
    }
    if (dense.second.load(key, rule)) return true;
    const Set& sparse = sparse_[sparse_index(key)];
    return !dense.second.is_empty() && (sparse.first.load(key, rule) || sparse.second.load(key, rule));
  }

  void store(uint64_t key, AddressKind kind, const Rule& rule) {
    if (kind == AddressKind::kInterrupted) return interrupted_[interrupted_index(key)].store(key, rule);
    Set& dense = dense_[dense_index(key)];
    if (dense.first.is_empty() || dense.first.holds(key)) return dense.first.store(key, rule);
    if (dense.second.is_empty() || dense.second.holds(key)) return dense.second.store(key, rule);
    Set& sparse = sparse_[sparse_index(key)];
    if (!sparse.first.holds(key)) sparse.second.copy(sparse.first);
    sparse.first.store(key, rule);
  }

  void clear() {
    for (Entry& entry : interrupted_) entry.store(0, {});
    for (Set& set : dense_) set.clear();
    for (Set& set : sparse_) set.clear();
  }

 private:
  class Entry {
   public:
    bool load(uint64_t key, Rule& rule) const {
      const Words words = {get(0), get(1), get(2)};
      if (get(3) != checksum(key, words)) return false;
      rule = std::bit_cast<Rule>(words);
      return true;
    }

    void store(uint64_t key, const Rule& rule) {
      const auto words = std::bit_cast<Words>(rule);
      for (size_t i = 0; i < words.size(); ++i) put(i, words[i]);
      put(3, checksum(key, words));
    }

    void copy(const Entry& other) {
      for (size_t i = 0; i < words_.size(); ++i) put(i, other.get(i));
    }

    bool is_empty() const { return get(3) == 0; }
    bool holds(uint64_t key) const { return get(3) == checksum(key, {get(0), get(1), get(2)}); }

   private:
    using Words = std::array<uint64_t, 3>;

    static constexpr uint64_t kMixer = 0x9e3779b97f4a7c15;

    // The words hold unlike things, so a difference in one does not cancel that in another. The key is spread out.
    static uint64_t checksum(uint64_t key, const Words& words) { return key * kMixer + words[0] + words[1] + words[2]; }

    uint64_t get(size_t i) const { return words_[i].load(std::memory_order_relaxed); }
    void put(size_t i, uint64_t value) { words_[i].store(value, std::memory_order_relaxed); }

    std::array<std::atomic<uint64_t>, 4> words_{};
  };

  struct alignas(64) Set {
    Entry first, second;

    void clear() {
      first.store(0, {});
      second.store(0, {});
    }
  };

  static constexpr size_t kDenseSets = 2048, kSparseSets = 8192, kInterruptedEntries = 2048;

  // Each step of a walk waits for the first of these, so it is a single mask.
  static size_t dense_index(uint64_t key) { return key / sizeof(Set) % kDenseSets; }
  static size_t sparse_index(uint64_t key) { return (key >> 3 ^ key >> 16) % kSparseSets; }
  static size_t interrupted_index(uint64_t key) { return (key ^ key >> 11) % kInterruptedEntries; }

  std::array<Set, kDenseSets> dense_{};
  std::array<Set, kSparseSets> sparse_{};
  // Apart, because they are many and seldom seen twice: they would push the return addresses out.
  std::array<Entry, kInterruptedEntries> interrupted_{};
};

}  // namespace strobo::unwind
