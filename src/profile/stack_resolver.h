// Turns the addresses and labels of one stack after another into nodes, redoing only the frames that changed.
#pragma once

#include <cstdint>
#include <vector>

#include "format/sample.h"
#include "profile/definition_reader.h"
#include "profile/scope_reader.h"

namespace strobo::profile {

class StackResolver {
 public:
  StackResolver(const Definitions& definitions, RecordingBuilder& builder);

  // The sample follows the one last resolved as far as its `shared` says, and its scopes come from the same reader.
  // Gives the empty stack for one that has neither frames nor labels.
  uint32_t resolve(uint32_t process, const format::Sample& sample, const Scopes& scopes);

  bool was_shortened() const { return levels_.back().shortened; }

  void forget_stack() { levels_.clear(); }

 private:
  // The stack up to one of its frames, with the labels that follow that frame.
  struct Level {
    uint32_t node = StackTree::kRoot;
    uint32_t next_label = 0;
    bool hidden = false;
    bool shortened = false;
    Lifetime lifetime;  // While all those addresses mean the same.
  };

  struct Resolved {
    uint32_t location = kNone;  // kNone in the agent, whose wrappers the program never asked for.
    Lifetime lifetime;
  };

  // How a node that directly follows its parent was first reached.
  struct Step {
    uint64_t frame = 0;
    uint32_t scope = kNone;  // In `trail_scopes_`.
  };

  bool has_label_within(const Level& level, size_t depth) const {
    return level.next_label < labels_.size() && labels_[level.next_label].depth <= depth;
  }
  bool follow_trail(Level& level, uint64_t frame) const;
  void add_frame(Level& level, uint64_t frame);
  void drop_changed_levels(const format::Sample& sample, const Scopes& scopes);
  void extend(Level& level, uint32_t location, size_t depth);
  uint32_t anchor(const PlacedLabel& label, uint32_t host);
  Resolved look_up(uint64_t frame);

  const Definitions& definitions_;
  RecordingBuilder& builder_;
  Recording& recording_;
  std::vector<bool> is_agent_;
  // By node. Most frames of a stack that was seen before are found here, in a row, with no lookup.
  std::vector<Step> trail_;
  std::vector<std::pair<uint32_t, Lifetime>> trail_scopes_;  // In which process, and when, the address meant that.

  // Of the sample last resolved.
  uint32_t process_ = 0;
  uint64_t time_ = 0;
  uint32_t root_ = StackTree::kRoot;
  uint64_t scopes_version_ = 0;
  std::vector<PlacedLabel> labels_;
  std::vector<Level> levels_;  // The root, then one for each frame.
};

}  // namespace strobo::profile
