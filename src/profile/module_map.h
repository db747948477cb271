#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

#include "profile/recording.h"

namespace strobo::profile {

class RecordingBuilder;

// The times in [from, until).
struct Lifetime {
  uint64_t from = 0;
  uint64_t until = std::numeric_limits<uint64_t>::max();

  bool operator==(const Lifetime&) const = default;
  Lifetime within(const Lifetime& other) const { return {std::max(from, other.from), std::min(until, other.until)}; }
  bool contains(uint64_t time) const { return from <= time && time < until; }
};

struct LoadedModule {
  uint32_t key = 0;
  uint32_t binary = kNone;
  uint64_t start = 0;
  uint64_t end = 0;
  uint64_t bias = 0;
  Lifetime lifetime;
};

// Which module held an address of one process at a given time.
class ModuleMap {
 public:
  struct Answer {
    const LoadedModule* module;  // Null if there was none.
    Lifetime lifetime;           // While the answer stays the same.
  };

  // Of modules loaded at the same time, the one with the higher key wins.
  ModuleMap(std::vector<LoadedModule> modules, RecordingBuilder& builder);

  Answer find(uint64_t address, uint64_t time) const;

 private:
  std::vector<LoadedModule> modules_;  // By time.
  // The modules' starts and ends split the addresses into ranges. Each has the modules that ever held it, by time.
  std::vector<uint64_t> range_starts_;
  std::vector<std::vector<uint32_t>> holders_;
};

}  // namespace strobo::profile
