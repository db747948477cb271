// Lends the few user clocks to the threads that are busy. For the helper only. SIGNAL-SAFE.
#pragma once

#include <array>
#include <optional>

#include "platform/interrupts.h"
#include "recorder/core.h"

namespace strobo::recorder {

class ClockPool {
 public:
  explicit ClockPool(Core& core) : core_(core) {}

  // At the helper's start.
  void open(bool has_descriptors);

  // If there is none to be had, the thread goes on with its timer alone, and asks again while it is busy.
  void give(Thread& thread);

  // After the clock's first period.
  void repeat(Thread& thread);

  void take_back(Thread& thread);

  format::Source source() const;

 private:
  std::optional<size_t> find_free(int64_t now);
  void refuse(int error);

  Core& core_;
  platform::UserClocks clocks_;
  bool ever_worked_ = false;
  std::array<Thread*, platform::UserClocks::kMaxClocks> holders_{};
  std::array<int64_t, platform::UserClocks::kMaxClocks> given_at_{};
};

}  // namespace strobo::recorder
