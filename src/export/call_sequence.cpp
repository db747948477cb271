#include "export/call_sequence.h"

#include <algorithm>

#include "export/writers.h"

namespace strobo::exports {

CallSequence::CallSequence(const profile::Profile& profile, const Timeline& timeline)
    : tree_(profile, profile::CallTree::Waits::kAsLeaf) {
  const std::vector<uint32_t> depths = tree().depths();
  profile::Budget calls = frame_budget();
  std::vector<uint32_t> path;  // The nodes of the step before, root first.
  for (const Strand& strand : timeline.strands()) {
    std::vector<Step>& steps = steps_.emplace_back();
    steps.reserve(strand.stretches.size());
    for (const Stretch& stretch : strand.stretches) {
      const uint32_t node = tree_.node_of(stretch.stack, stretch.activity);
      steps.push_back({node, depths[node]});
    }
    for (size_t i = 0; i < steps.size(); ++i) {
      const profile::Activity& activity = profile.recording().activities[strand.stretches[i].activity];
      if (i == 0 || (!activity.traced && strand.stretches[i - 1].end != strand.stretches[i].start)) path.clear();
      Step& step = steps[i];
      if (activity.begins_call) path.resize(std::min<size_t>(path.size(), step.depth - 1));
      path.resize(step.depth, profile::kNone);
      step.kept = step.depth;
      for (uint32_t node = step.node; step.kept != 0 && path[step.kept - 1] != node; node = tree().parent(node)) {
        path[--step.kept] = node;
        name_bytes_ += profile.functions()[tree().frame(node)].name.size();
      }
      calls.spend(step.depth - step.kept);
    }
  }
}

}  // namespace strobo::exports
