#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "profile/flat_index.h"
#include "profile/profile.h"
#include "profile/stack_tree.h"

namespace strobo::profile {

// A profile's stacks as functions, the inlined ones included.
class CallTree {
 public:
  // Whether a waiting thread has one more frame, which says why it waits.
  enum class Waits : uint8_t { kInFunction, kAsLeaf };

  CallTree(const Profile& profile, Waits waits);

  const StackTree& nodes() const { return nodes_; }

  // The node for one of Profile::rows(), by index; the root for a row that has no weight.
  uint32_t node_of(size_t row) const { return row_nodes_[row]; }

  // The node for a sample or an amount that has weight.
  uint32_t node_of(uint32_t stack, uint32_t activity) const;

  WeightedTree weighted() const { return {nodes_, self_}; }

 private:
  const Functions* functions_;
  Waits waits_;
  StackTree nodes_;
  std::vector<uint32_t> stack_nodes_;
  FlatIndex wait_nodes_;  // By stack and wait.
  std::vector<uint32_t> row_nodes_;
  std::vector<uint64_t> self_;
};

// The functions of one of the recording's stacks, root first.
std::vector<std::string_view> stack_names(const Profile& profile, uint32_t stack);

// The recording's own tree of locations, weighted by the profile.
WeightedTree weigh_stacks(const Profile& profile);

}  // namespace strobo::profile
