#pragma once

#include <array>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "profile/difference.h"
#include "profile/profile.h"

namespace strobo::profile {

// Takes profiles one at a time, and keeps only their call trees.
class Comparison {
 public:
  enum Side : uint8_t { kBefore, kAfter };

  // Throws std::runtime_error if its metric is not that of the others.
  void add(Side side, const std::string& file, const Profile& profile);

  // Each side must have a profile.
  Difference finish(bool with_tree);

 private:
  struct Name {
    uint32_t name;  // In `texts_`, as are the next two.
    uint32_t module;
    uint32_t build;  // If the name is made from an address, which holds only for this build of the module.
  };

  struct Run {
    Side side;
    double quantum;  // What one sample weighs.
    std::vector<Name> names;
    StackTree tree;  // Its frames are indexes in `names`.
    std::vector<uint64_t> self;
  };

  // For each run, and each of its names: the index of the function that it adds to Difference::functions.
  std::vector<std::vector<uint32_t>> match_functions();
  void add_caveats();

  Difference result_;
  TextTable texts_;
  std::vector<Run> runs_;
  std::array<std::set<uint32_t>, 2> builds_;  // For each side.
  std::set<uint64_t> intervals_;
  bool has_bare_counts_ = false;
};

}  // namespace strobo::profile
