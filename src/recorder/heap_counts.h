// Exact counts of the process's allocations, for the helper to sum. They outlast `fork`. SIGNAL-SAFE.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <span>

namespace strobo::recorder {

// They order nothing. The first threads to allocate get a block each, and so need no atomic addition.
struct HeapCounts {
  enum Kind : uint8_t { kAllocations, kBytes, kFrees, kKinds };
  static constexpr uint32_t kOwnBlocks = 1024, kSharedBlocks = 64;

  struct alignas(64) Block {
    std::array<std::atomic<uint64_t>, kKinds> counts;
  };

  std::atomic<uint64_t> claims{0};
  std::array<Block, kOwnBlocks + kSharedBlocks> blocks{};

  Block& claim(bool& is_shared) {
    const uint64_t number = claims.fetch_add(1);
    is_shared = number >= kOwnBlocks;
    return blocks[is_shared ? kOwnBlocks + (number - kOwnBlocks) % kSharedBlocks : number];
  }

  uint64_t sum(Kind kind) const {
    uint64_t total = 0;
    for (const Block& block : std::span(blocks).first(std::min<uint64_t>(claims.load(), blocks.size()))) {
      total += block.counts[kind].load(std::memory_order_relaxed);
    }
    return total;
  }
};

inline constinit HeapCounts heap_counts;

}  // namespace strobo::recorder
