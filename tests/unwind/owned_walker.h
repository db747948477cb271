// A walker that owns its memory, which starts as rubbish.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "unwind/walker.h"

namespace strobo::unwind {

using Addresses = std::vector<uint64_t>;

inline Addresses addresses_of(const Walk& walk) { return {walk.frames.begin(), walk.frames.end()}; }

class OwnedWalker {
 public:
  explicit OwnedWalker(RuleCache& cache, size_t max_frames = 256)
      : memory_(rubbish(Walker::memory_needed(max_frames))), walker_(cache, max_frames, memory_.data()) {}

  Walk walk(const WalkRequest& request, AddressSpace& space) { return walker_.walk(request, space); }
  uint64_t function_start(uint64_t address) { return walker_.function_start(address); }

 private:
  struct alignas(64) Line {
    std::array<uint8_t, 64> bytes;
  };

  static std::vector<Line> rubbish(size_t size) {
    Line line{};
    line.bytes.fill(0xa5);
    return {(size + sizeof line - 1) / sizeof line, line};
  }

  std::vector<Line> memory_;
  Walker walker_;
};

}  // namespace strobo::unwind
