#pragma once

#include <cstdint>
#include <vector>

#include "profile/hashing.h"

namespace strobo::profile {

// Holds each distinct stack once, as a node that adds one frame to its parent's stack. A parent has a lower number
// than its children, so a plain loop goes down the tree and a reversed one goes up: nothing recurses on depth.
class StackTree {
 public:
  static constexpr uint32_t kRoot = 0;  // The empty stack.

  // Throws LimitError when the tree is full.
  uint32_t child(uint32_t parent, uint32_t frame) {
    // The frames of a new stack are added in a row, so most children are found here and never enter the table.
    const uint32_t next = parent + 1;
    if (next < nodes_.size() && nodes_[next] == Node{parent, frame}) return next;
    return find_or_add({parent, frame});
  }

  uint32_t parent(uint32_t node) const { return nodes_[node].parent; }
  uint32_t frame(uint32_t node) const { return nodes_[node].frame; }
  uint32_t size() const { return nodes_.size(); }

  // For each node, how many frames it has.
  std::vector<uint32_t> depths() const;

 private:
  struct Node {
    uint32_t parent;
    uint32_t frame;
    bool operator==(const Node&) const = default;
  };

  uint32_t find_or_add(Node node);
  uint32_t add(Node node);
  uint32_t& slot_for(Node node);

  std::vector<Node> nodes_{Node{}};
  std::vector<uint32_t> slots_ = std::vector<uint32_t>(64);  // Open addressing; kRoot marks a free slot.
  size_t used_slots_ = 0;
  Hasher hash_;
};

// A StackTree with a weight on each stack.
class WeightedTree {
 public:
  // `self` has an entry for each node. The tree must outlive this.
  WeightedTree(const StackTree& tree, std::vector<uint64_t> self);

  uint64_t self(uint32_t node) const { return self_[node]; }
  uint64_t total(uint32_t node) const { return total_[node]; }

  // Makes walk() take heavier children first.
  void sort_children();

  // Depth first over the nodes that have weight, the root aside. If `enter` returns false, neither the node's
  // children nor `leave` follow.
  template <typename Enter, typename Leave>
  void walk(Enter enter, Leave leave) const {
    uint32_t node = first_child_[StackTree::kRoot];
    while (node != StackTree::kRoot) {
      if (enter(node)) {
        if (first_child_[node] != StackTree::kRoot) {
          node = first_child_[node];
          continue;
        }
        leave(node);
      }
      while (next_sibling_[node] == StackTree::kRoot) {
        node = tree_->parent(node);
        if (node == StackTree::kRoot) return;
        leave(node);
      }
      node = next_sibling_[node];
    }
  }

 private:
  void link(uint32_t node);

  const StackTree* tree_;
  std::vector<uint64_t> self_;
  std::vector<uint64_t> total_;
  std::vector<uint32_t> first_child_;
  std::vector<uint32_t> next_sibling_;
};

}  // namespace strobo::profile
