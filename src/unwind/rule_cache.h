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
class RuleCache {
 public:
  bool find(uint64_t key, AddressKind kind, Rule& rule) const {
    if (kind == AddressKind::kInterrupted) return interrupted_[interrupted_index(key)].load(key, rule);
    const Set& set = returns_[return_index(key)];
    return set.newer.load(key, rule) || set.older.load(key, rule);
  }

  void store(uint64_t key, AddressKind kind, const Rule& rule) {
    if (kind == AddressKind::kInterrupted) return interrupted_[interrupted_index(key)].store(key, rule);
    Set& set = returns_[return_index(key)];
    if (Rule replaced; !set.newer.load(key, replaced)) set.older.copy(set.newer);
    set.newer.store(key, rule);
  }

  void clear() {
    for (Entry& entry : interrupted_) entry.store(0, {});
    for (Set& set : returns_) {
      set.newer.store(0, {});
      set.older.store(0, {});
    }
  }

 private:
  class Entry {
   public:
    bool load(uint64_t key, Rule& rule) const {
      const Words words = {get(0), get(1), get(2)};
      if (get(3) != checksum(key, words)) [[unlikely]]
        return false;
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

   private:
    using Words = std::array<uint64_t, 3>;

    // The words hold unlike things, so a difference in one does not cancel that in another. The key is spread out.
    static uint64_t checksum(uint64_t key, const Words& words) { return key * kMixer + words[0] + words[1] + words[2]; }

    uint64_t get(size_t i) const { return words_[i].load(std::memory_order_relaxed); }
    void put(size_t i, uint64_t value) { words_[i].store(value, std::memory_order_relaxed); }

    std::array<std::atomic<uint64_t>, 4> words_{};
  };

  struct alignas(64) Set {
    Entry newer, older;
  };

  static constexpr uint64_t kMixer = 0x9e3779b97f4a7c15;
  static constexpr size_t kReturnSets = 8192, kInterruptedEntries = 2048;

  // Each step of a walk waits for this, so it is short. Neighbouring calls share pages of the cache.
  static size_t return_index(uint64_t key) { return key / 8 % kReturnSets; }
  static size_t interrupted_index(uint64_t key) { return (key ^ key >> 11) % kInterruptedEntries; }

  std::array<Set, kReturnSets> returns_{};
  // Apart, because they are many and seldom seen twice: they would push the return addresses out.
  alignas(64) std::array<Entry, kInterruptedEntries> interrupted_{};
};

}  // namespace strobo::unwind
