#pragma once

#include <cstdint>

#include "profile/hashing.h"

namespace strobo::profile {

// How many standard errors chance exceeds, in either direction, only so often. Both arguments are rounded to the safe
// side, so that few values have to be worked out.
class StudentLimits {
 public:
  static constexpr double kNormal = 1000;  // As good as infinitely many degrees of freedom.

  double operator()(double chance, double degrees_of_freedom);

 private:
  NumberMap<double> known_;
};

}  // namespace strobo::profile
