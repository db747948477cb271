// What a recording is asked to hold. SIGNAL-SAFE.
#pragma once

#include <array>
#include <cstdint>

#include "format/records.h"
#include "platform/clock.h"

namespace strobo::recorder {

struct Settings {
  // Delivering a signal can take 20 us, so a much shorter interval would leave the program no time to run.
  static constexpr int64_t kShortestInterval = 100 * platform::kMicrosecond;
  static constexpr int64_t kLongestInterval = 60 * platform::kSecond;
  static constexpr uint32_t kFewestFrames = 16;
  static constexpr uint32_t kMostFrames = 12000;  // One sample must fit in one chunk.

  int64_t interval_ns = platform::kMillisecond;
  format::Mode mode = format::Mode::kWall;
  format::Source source = format::Source::kAuto;
  format::TraceClock clock = format::TraceClock::kWall;
  bool precise = false;  // Where the timers cannot keep the interval, the helper spins.
  uint32_t max_frames = 4096;
  std::array<char, 1024> threads{};  // Words between commas, ended by a zero. Empty means all.

  uint64_t recorded_interval() const { return mode == format::Mode::kTrace ? 0 : interval_ns; }
  bool wants_user_clocks() const { return source == format::Source::kAuto || source == format::Source::kPerf; }
};

}  // namespace strobo::recorder
