// From the ticks of another clock to Strobo's time.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "platform/clock.h"

namespace strobo::library {

// The rate comes from the oldest and the newest of the recent readings, and the offset from the nearest.
class Calibration {
 public:
  // 0 if the rate is not known.
  explicit Calibration(double ticks_per_second)
      : stated_ns_per_tick_(ticks_per_second != 0 ? 1e9 / ticks_per_second : 0) {}

  void add(uint64_t ticks, int64_t time) {
    // A clock that has gone back was reset, and its earlier readings mean nothing.
    if (count_ != 0 && (ticks < newest().ticks || time < newest().time)) count_ = 0;
    readings_[count_++ % readings_.size()] = {ticks, time};
  }

  struct Span {
    int64_t end;
    int64_t duration;
  };

  // Nothing before there are readings enough, or if the ticks make no sense.
  std::optional<Span> convert(uint64_t start, uint64_t end) const {
    constexpr double kCentury = 3.2e18;
    const double rate = count_ != 0 ? ns_per_tick() : 0;
    if (rate == 0 || end < start) return std::nullopt;
    const auto distance = [&](const Reading& reading) {
      return std::max(end, reading.ticks) - std::min(end, reading.ticks);
    };
    const Reading nearest =
        std::ranges::min(std::span(readings_).first(std::min(count_, readings_.size())), {}, distance);
    const double offset = static_cast<double>(distance(nearest)) * rate + 0.5;
    const double duration = static_cast<double>(end - start) * rate + 0.5;
    if (!(offset < kCentury && duration < kCentury)) return std::nullopt;
    const Span span{nearest.time + (end < nearest.ticks ? -1 : 1) * static_cast<int64_t>(offset),
                    static_cast<int64_t>(duration)};
    return span.end > span.duration ? std::optional(span) : std::nullopt;
  }

 private:
  struct Reading {
    uint64_t ticks;
    int64_t time;
  };

  const Reading& newest() const { return readings_[(count_ - 1) % readings_.size()]; }

  // Over a short time, the readings' own error outweighs any drift from the stated rate.
  double ns_per_tick() const {
    constexpr int64_t kTrustedBaseline = 100 * platform::kMillisecond;
    const Reading& oldest = readings_[count_ > readings_.size() ? count_ % readings_.size() : 0];
    const int64_t baseline = newest().time - oldest.time;
    if (newest().ticks == oldest.ticks || (stated_ns_per_tick_ != 0 && baseline < kTrustedBaseline))
      return stated_ns_per_tick_;
    return static_cast<double>(baseline) / static_cast<double>(newest().ticks - oldest.ticks);
  }

  double stated_ns_per_tick_;
  std::array<Reading, 64> readings_{};
  size_t count_ = 0;
};

}  // namespace strobo::library
