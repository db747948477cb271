// What a recording measures.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace strobo::profile {

// An index in Recording::metrics, which begins with these three. Any after them are the recording's own.
enum class Metric : uint8_t { kCpu, kWall, kSamples };

constexpr size_t kMaxMetrics = 64;

// The units that are shown in their own ways. Any other is a count of something.
constexpr std::string_view kNanoseconds = "nanoseconds";
constexpr std::string_view kBytes = "bytes";

struct MetricInfo {
  std::string_view name;  // In lower case.
  std::string_view unit;
  bool present = true;

  // For titles: "CPU time", "wall time", or else the name.
  std::string_view title() const {
    if (name == "cpu") return "CPU time";
    if (name == "allocated") return "allocated bytes";
    if (name == "live") return "live bytes";
    return name == "wall" ? "wall time" : name;
  }
};

constexpr MetricInfo kCalls{"calls", "calls"};

}  // namespace strobo::profile
