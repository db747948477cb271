// What changed between two sets of recordings, and how sure that is. docs/comparing.md has the method.
#pragma once

#include <cmath>
#include <cstdint>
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

  // A function that plainly stood still has not changed, however the rest moved.
  bool stands_out() const {
    return relative.excludes_zero() &&
           (plain.excludes_zero() || std::abs(relative.value - plain.value) <= plain.margin);
  }

  // How far it moved beyond doubt, or zero.
  double certain() const {
    if (plain.excludes_zero()) return plain.value;
    return stands_out() ? relative.value : 0;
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
  Change whole;
  bool has_rest =
      false;        // Whether there are enough functions to tell one from the rest. If not, `relative` is `plain`.
  Interval common;  // The change of the typical function, as a fraction.
  std::vector<FunctionChange> functions;
  StackTree tree;                    // Its frames are indexes in `functions`. It has only the root unless asked for.
  std::vector<Change> nodes;         // For each node of the tree: its total, with that of its children.
  std::vector<std::string> caveats;  // Sentences.
};

// Indexes of the functions that have a cost, by their own or by their total. First come those that stand out from the
// rest, then the others that changed, and then those that did not; each kind by the size of the change.
std::vector<uint32_t> ranked(const Difference& difference, Change FunctionChange::* cost);

// Whether, beyond doubt, something grew by more than a fraction of the whole before.
struct Verdict {
  enum Outcome : uint8_t { kPassed, kUnsure, kFailed };

  Outcome outcome = kPassed;                 // If unsure, the interval of the whole reaches past the limit.
  const FunctionChange* function = nullptr;  // If the whole did not fail but this, with its callees, did.
};

Verdict judge(const Difference& difference, double limit);

// "+12.3% ± 2.1%" of `base`, which is not zero.
std::string format_change(Interval change, double base);

// What a reader should take from it, in a sentence or two.
std::vector<std::string> summary_of(const Difference& difference);

}  // namespace strobo::profile
