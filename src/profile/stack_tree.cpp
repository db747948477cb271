#include "profile/stack_tree.h"

#include <algorithm>

#include "profile/limits.h"

namespace strobo::profile {

uint32_t& StackTree::slot_for(Node node) {
  const size_t mask = slots_.size() - 1;
  size_t index = hash_(pack(node.parent, node.frame)) & mask;
  while (slots_[index] != kRoot && nodes_[slots_[index]] != node) index = (index + 1) & mask;
  return slots_[index];
}

uint32_t StackTree::add(Node node) {
  if (nodes_.size() >= kMaxStackNodes) throw LimitError("more than 32 million distinct call paths");
  nodes_.push_back(node);
  return nodes_.size() - 1;
}

uint32_t StackTree::find_or_add(Node node) {
  if (node.parent + 1 == nodes_.size()) return add(node);
  uint32_t& slot = slot_for(node);
  if (slot != kRoot) return slot;
  const uint32_t added = slot = add(node);
  if (++used_slots_ * 2 > slots_.size()) {
    slots_.assign(slots_.size() * 2, kRoot);
    for (uint32_t i = 1; i < nodes_.size(); ++i) {
      if (nodes_[i].parent + 1 != i) slot_for(nodes_[i]) = i;
    }
  }
  return added;
}

std::vector<uint32_t> StackTree::depths() const {
  std::vector<uint32_t> depths(size());
  for (uint32_t node = 1; node < size(); ++node) depths[node] = depths[parent(node)] + 1;
  return depths;
}

WeightedTree::WeightedTree(const StackTree& tree, std::vector<uint64_t> self)
    : tree_(&tree), self_(std::move(self)), total_(self_), first_child_(tree.size()), next_sibling_(tree.size()) {
  for (uint32_t node = tree.size() - 1; node != StackTree::kRoot; --node) {
    total_[tree.parent(node)] += total_[node];
    if (total_[node] != 0) link(node);
  }
}

void WeightedTree::link(uint32_t node) { next_sibling_[node] = std::exchange(first_child_[tree_->parent(node)], node); }

void WeightedTree::sort_children() {
  std::vector<uint32_t> children;
  for (uint32_t& first : first_child_) {
    if (first == StackTree::kRoot || next_sibling_[first] == StackTree::kRoot) continue;
    children.clear();
    for (uint32_t node = first; node != StackTree::kRoot; node = next_sibling_[node]) children.push_back(node);
    std::ranges::sort(children,
                      [&](uint32_t a, uint32_t b) { return std::pair(total_[a], b) < std::pair(total_[b], a); });
    first = StackTree::kRoot;
    for (const uint32_t node : children) link(node);
  }
}

}  // namespace strobo::profile
