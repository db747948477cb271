// platform::now() for markers, which cannot afford it each time. SIGNAL-SAFE.
//
// For about a tenth of a millisecond after a true reading, it counts on from there by the processor's cycles. So it is
// never far off, whatever becomes of the cycle counter.
#pragma once

#include <algorithm>
#include <cstdint>

#include "platform/clock.h"
#include "platform/cycle_counter.h"

namespace strobo::recorder {

// For one thread. Zeroed memory is one that always takes a true reading.
class QuickClock {
 public:
  void use_cycles() { uses_cycles_ = true; }

  // It never goes back.
  int64_t now() {
    const int64_t quick = now_if_quick();
    return quick != 0 ? quick : last_ = std::max(last_, read());
  }

  // 0 if it is time for a true reading.
  int64_t now_if_quick() {
    const uint64_t since = span_ != 0 ? platform::cycles() - base_.cycles : 0;
    if (since >= span_) return 0;
    return last_ = std::max(last_, base_.ns + static_cast<int64_t>(since * rate_ >> kRateBits));
  }

 private:
  static constexpr int kRateBits = 24;
  static constexpr uint64_t kSpan = 1 << 18, kShortestBaseline = 1 << 21, kLongestBaseline = uint64_t{1} << 36;

  struct Reading {
    uint64_t cycles;
    int64_t ns;
  };

  [[gnu::noinline]] int64_t read() {
    constexpr uint64_t kUninterrupted = 1000;
    if (!uses_cycles_) return platform::now();
    const uint64_t before = platform::cycles();
    const int64_t ns = platform::now();
    const uint64_t took = platform::cycles() - before;
    span_ = 0;
    if (took > kUninterrupted) return ns;
    base_ = {before + took / 2, ns};
    if (const uint64_t baseline = base_.cycles - anchor_.cycles; baseline >= kShortestBaseline) {
      const uint64_t rate =
          baseline < kLongestBaseline ? (static_cast<uint64_t>(ns - anchor_.ns) << kRateBits) / baseline : 0;
      is_steady_ = rate != 0 && rate - rate_ + rate / 1024 < rate / 512;
      rate_ = rate;
      anchor_ = base_;
    }
    span_ = is_steady_ ? kSpan : 0;
    return ns;
  }

  Reading base_, anchor_;
  uint64_t span_;
  uint64_t rate_;  // Nanoseconds for each cycle, from `anchor_` back to the one before.
  int64_t last_;
  bool uses_cycles_;
  bool is_steady_;  // The last two rates agree.
};

}  // namespace strobo::recorder
