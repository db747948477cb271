// A timeline with a clock of its own, such as a GPU's.
#pragma once

#include <strobo/strobo.h>

#include <array>

#include "library/calibration.h"
#include "library/process.h"

struct strobo_track {};

namespace strobo::library {

class Track : public strobo_track {
 public:
  using Handle = strobo_track;

  static strobo_status create(const char* name, double ticks_per_second, strobo_track** track, strobo_error* error);
  Track(const char* name, double ticks_per_second);

  void calibrate(uint64_t ticks, int64_t time);
  void add_span(strobo_scope_stack& stack, strobo_text name, uint64_t start, uint64_t end);

 private:
  platform::Mutex& mutex();

  std::array<char, STROBO_SCOPE_TEXT_BYTES + 1> name_{};
  ForkWatch forks_;
  platform::Mutex mutex_;
  Calibration calibration_;  // Under the mutex.
};

}  // namespace strobo::library
