// What changed between two sets of recordings, and how sure that is. docs/comparing.md has the method.
#pragma once

#include <cmath>
#include <cstddef>
#include <string>
#include <vector>

#include "profile/stack_tree.h"

namespace strobo::profile {

// A value, and half the width of its confidence interval.
struct Interval {
  double value = 0;
  double margin = 0;

  bool excludes_zero() const { return std::abs(value) > margin; }
};

// All in the metric's unit, for one recording.
struct Change {
  double before = 0;  // These two are means over a side's recordings.
  double after = 0;
  Interval plain;     // After, less before.
  Interval relative;  // The same, once whatever changed every function alike is taken out.

  // How far it moved beyond doubt: the larger of the two values whose interval excludes zero, or else zero.
  double certain() const {
    const double a = plain.excludes_zero() ? plain.value : 0;
    const double b = relative.excludes_zero() ? relative.value : 0;
    return std::abs(a) >= std::abs(b) ? a : b;
  }
};

struct FunctionChange {
  std::string name;
  std::string module;
  Change self;
  Change total;
};

struct Difference {
  std::string metric;  // Its name, title and unit, as in MetricInfo.
  std::string title;
  std::string unit;
  std::vector<std::string> before_files;
  std::vector<std::string> after_files;
  Change whole;                  // Its `relative` is zero.
  Interval common_factor{1, 0};  // By how much the typical function's cost was multiplied.
  std::vector<FunctionChange> functions;
  StackTree tree;                    // Its frames are indexes in `functions`. It has only the root unless asked for.
  std::vector<Change> nodes;         // For each node of the tree: its total, with that of its children.
  std::vector<std::string> caveats;  // Sentences.
};

}  // namespace strobo::profile
