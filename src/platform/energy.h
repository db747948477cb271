// The energy that the processor's packages use, for all that runs on them.
#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace strobo::platform {

class EnergyMeter {
 public:
  struct Package {
    std::array<char, 64> counter_name{};
    std::array<char, 512> path{};
    uint64_t range = 0;  // In microjoules, as are the next two. The reading starts again from 0 past it.
    uint64_t reading = 0;
    uint64_t used = 0;  // Since open().

    double joules() const { return static_cast<double>(used) / 1e6; }
  };

  // Null, or a sentence that says why there is nothing to read.
  const char* open();

  // Call it more often than the counters wrap, which takes minutes.
  std::span<const Package> read();

 private:
  std::array<Package, 16> packages_;
  size_t count_ = 0;
};

}  // namespace strobo::platform
