// What the tracers of both processors take and give. SIGNAL-SAFE.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "unwind/address_space.h"

namespace strobo::unwind {

struct TraceOptions {
  Range bounds;  // A path that leaves them is given up.
  int budget = 0;
  // A call that never returns is followed by unrelated code, so a path through one is weaker evidence.
  bool through_calls = false;
  bool after_call = false;
  bool tail_calls = false;  // Whether a jump through a global slot counts as a return.
};

// Where a trace that found no return came to. A frame is complete at a call, and most likely at any other stop: an
// indirect jump, an endless loop, the end of the budget.
struct TraceStop {
  uint64_t pc = 0;  // For a call, its return address; 0 if there is no stop.
  bool is_call = false;
  bool is_exit = false;  // arm64: `pc` is the target of a jump out of the bounds.

  bool is_exact() const { return is_call || is_exit; }
};

// A register's value, in terms of the registers where the trace began.
struct TracedValue {
  enum Base : uint8_t { kUnknown, kSp, kFp, kLink, kConstant } base;
  bool loaded;  // It is the word at base + offset.
  int32_t offset;

  bool operator==(const TracedValue&) const = default;

  TracedValue plus(int64_t distance) const {
    constexpr int64_t kLargestFrame = 1 << 30;
    const int64_t sum = offset + distance;
    if (base == kUnknown || loaded || sum < -kLargestFrame || sum > kLargestFrame) return {};
    return {base, false, static_cast<int32_t>(sum)};
  }
};

// The targets of the jumps that a trace has met.
class VisitedTargets {
 public:
  void clear() { count_ = 0; }

  // False also when there is no more room.
  bool add_new(uint64_t address) {
    for (size_t i = 0; i < count_; ++i) {
      if (targets_[i] == address) return false;
    }
    if (count_ == targets_.size()) return false;
    targets_[count_++] = address;
    return true;
  }

 private:
  // Left uninitialised, so that memory is touched only as it is used.
  size_t count_;
  std::array<uint64_t, 96> targets_;
};

}  // namespace strobo::unwind
