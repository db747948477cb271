#include "profile/call_tree.h"

#include <algorithm>

namespace strobo::profile {

CallTree::CallTree(const Profile& profile, Waits waits) : functions_(&profile.functions()), waits_(waits) {
  const StackTree& stacks = profile.recording().stacks;
  std::vector<bool> needed(stacks.size());
  for (const Row& row : profile.rows()) {
    if (profile.weight(row) != 0) needed[row.stack] = true;
  }
  for (uint32_t stack = stacks.size() - 1; stack != StackTree::kRoot; --stack) {
    if (needed[stack]) needed[stacks.parent(stack)] = true;
  }

  stack_nodes_.resize(stacks.size(), StackTree::kRoot);
  for (uint32_t stack = 1; stack < stacks.size(); ++stack) {
    if (!needed[stack]) continue;
    uint32_t node = stack_nodes_[stacks.parent(stack)];
    for (const Frame& frame : profile.functions().at(stacks.frame(stack))) node = nodes_.child(node, frame.function);
    stack_nodes_[stack] = node;
  }

  for (const Row& row : profile.rows()) {
    const uint32_t wait = waits == Waits::kAsLeaf ? profile.functions().wait(row.activity) : kNone;
    if (profile.weight(row) == 0) {
      row_nodes_.push_back(StackTree::kRoot);
    } else if (wait == kNone) {
      row_nodes_.push_back(stack_nodes_[row.stack]);
    } else {
      row_nodes_.push_back(wait_nodes_.find_or_add(row.stack, wait, nodes_.child(stack_nodes_[row.stack], wait)));
    }
  }
  self_.resize(nodes_.size());
  for (size_t row = 0; row < row_nodes_.size(); ++row) self_[row_nodes_[row]] += profile.weight(profile.rows()[row]);
}

uint32_t CallTree::node_of(uint32_t stack, uint32_t activity) const {
  const uint32_t wait = waits_ == Waits::kAsLeaf ? functions_->wait(activity) : kNone;
  return wait == kNone ? stack_nodes_[stack] : wait_nodes_.find(stack, wait);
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
