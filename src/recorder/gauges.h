// The counters of the features "memory" and "allocations". For the helper alone. SIGNAL-SAFE.
#pragma once

#include <array>
#include <cstdint>

#include "platform/thread_inspector.h"
#include "recorder/outlets.h"

namespace strobo::recorder {

class Gauges {
 public:
  Gauges(const Output& output, platform::ThreadInspector& inspector) : output_(output), inspector_(inspector) {}

  // Totals count from here.
  void open(size_t index);

  // Writes those that have changed, and returns when to read them next.
  int64_t read();

 private:
  static constexpr size_t kCount = 6;
  using Values = std::array<uint64_t, kCount>;

  Values values(bool with_memory);

  const Output& output_;
  platform::ThreadInspector& inspector_;
  bool has_all_faults_as_minor_ = false;
  Outlets outlets_;
  std::array<Values, kSinks> at_start_{}, written_{};
};

}  // namespace strobo::recorder
