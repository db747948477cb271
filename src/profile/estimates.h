// From costs in several runs to confidence intervals. docs/comparing.md gives the method.
#pragma once

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "profile/difference.h"
#include "profile/student.h"

namespace strobo::profile {

class Estimator {
 public:
  struct Run {
    bool is_after = false;
    double quantum = 1;  // What one sample weighs.
    double whole = 0;
    const std::vector<std::pair<uint32_t, double>>* self = nullptr;  // Functions and their own costs.
  };

  struct Sums {
    double values = 0;
    double squares = 0;
  };

  // One thing's costs over the runs of a side. A run that never counts it adds a zero.
  struct Tally {
    Sums plain;
    Sums paced;           // With each run's cost divided by that run's pace.
    double sampling = 0;  // The sum of the variances that sampling alone gives.
  };
  using Tallies = std::vector<std::array<Tally, 2>>;

  // Finds each run's pace: how its typical function's cost compares with that function's mean on the run's side.
  Estimator(std::vector<Run> runs, size_t function_count);

  bool has_rest() const { return has_rest_; }
  Interval common() const { return common_; }

  void count(std::array<Tally, 2>& tally, size_t run, double cost) const;

  // They share `chance`, that of any interval missing the truth, in proportion to their costs.
  std::vector<Change> changes(const Tallies& tallies, double chance);

 private:
  Interval interval(const std::array<Sums, 2>& sums, double sampling_variance, double chance);

  std::vector<Run> runs_;
  std::array<double, 2> counts_{};
  std::array<double, 2> floors_{};  // For each side, the variance of a mean that no sample has fallen in.
  std::vector<double> paces_;
  bool has_rest_ = false;
  Interval common_;
  double common_variance_ = 0;  // From sampling, and relative to its square.
  StudentLimits limits_;
};

}  // namespace strobo::profile
