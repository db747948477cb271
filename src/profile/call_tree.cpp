#include "profile/call_tree.h"

#include <algorithm>

namespace strobo::profile {

CallTree::CallTree(const Profile& profile, Waits waits) {
  const StackTree& stacks = profile.recording().stacks;
  std::vector<bool> needed(stacks.size());
  for (const Row& row : profile.rows()) {
    if (profile.weight(row) != 0) needed[row.stack] = true;
  }
  for (uint32_t stack = stacks.size() - 1; stack != StackTree::kRoot; --stack) {
    if (needed[stack]) needed[stacks.parent(stack)] = true;
  }

  std::vector<uint32_t> node_of_stack(stacks.size(), StackTree::kRoot);
  for (uint32_t stack = 1; stack < stacks.size(); ++stack) {
    if (!needed[stack]) continue;
    uint32_t node = node_of_stack[stacks.parent(stack)];
    for (const Frame& frame : profile.functions().at(stacks.frame(stack))) node = nodes_.child(node, frame.function);
    node_of_stack[stack] = node;
  }

  for (const Row& row : profile.rows()) {
    const uint32_t wait = waits == Waits::kAsLeaf ? profile.functions().wait(row.activity) : kNone;
    if (profile.weight(row) == 0) {
      row_nodes_.push_back(StackTree::kRoot);
    } else {
      row_nodes_.push_back(wait == kNone ? node_of_stack[row.stack] : nodes_.child(node_of_stack[row.stack], wait));
    }
  }
  self_.resize(nodes_.size());
  for (size_t row = 0; row < row_nodes_.size(); ++row) self_[row_nodes_[row]] += profile.weight(profile.rows()[row]);
}

std::vector<std::string_view> stack_names(const Profile& profile, uint32_t stack) {
  const StackTree& stacks = profile.recording().stacks;
  std::vector<std::string_view> names;
  for (; stack != StackTree::kRoot; stack = stacks.parent(stack)) {
    const std::span<const Frame> frames = profile.functions().at(stacks.frame(stack));
    for (size_t i = frames.size(); i-- != 0;) names.push_back(profile.functions()[frames[i].function].name);
  }
  std::ranges::reverse(names);
  return names;
}

WeightedTree weigh_stacks(const Profile& profile) {
  std::vector<uint64_t> self(profile.recording().stacks.size());
  for (const Row& row : profile.rows()) self[row.stack] += profile.weight(row);
  return {profile.recording().stacks, std::move(self)};
}

}  // namespace strobo::profile
