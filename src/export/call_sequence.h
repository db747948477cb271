// Samples as calls that begin and end, for the formats of tracing tools. A call lasts for as long as neighbouring
// samples have it in their stacks. Those of a trace are exact.
#pragma once

#include <cstdint>
#include <vector>

#include "export/timeline.h"
#include "profile/call_tree.h"

namespace strobo::exports {

class CallSequence {
 public:
  // One for each of a strand's stretches.
  struct Step {
    uint32_t node = 0;  // In tree().
    uint32_t depth = 0;
    uint32_t kept = 0;  // So many of its frames go on from the step before. None do after a gap between samples.
  };

  // Throws LimitError if there would be too many calls.
  CallSequence(const profile::Profile& profile, const Timeline& timeline);

  const profile::StackTree& tree() const { return tree_.nodes(); }

  // The length of the names of all the calls together.
  uint64_t name_bytes() const { return name_bytes_; }

  // By the strand's index in Timeline::strands().
  const std::vector<Step>& steps(size_t strand) const { return steps_[strand]; }

 private:
  profile::CallTree tree_;
  std::vector<std::vector<Step>> steps_;
  uint64_t name_bytes_ = 0;
};

}  // namespace strobo::exports
