#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "profile/recording.h"

namespace strobo::exports {

struct Excerpt {
  uint32_t file = 0;                                    // In Recording::texts.
  bool is_newer = false;                                // Than the recording, so its lines may have moved.
  std::vector<std::pair<uint32_t, std::string>> lines;  // With their numbers.
};

// For each file that can be found, the lines at and around those given. A page gets passed on, and a recording can name
// any path, so only files that are named like source code are read.
std::vector<Excerpt> source_excerpts(const profile::Recording& recording,
                                     const std::map<uint32_t, std::set<uint32_t>>& lines,
                                     const std::vector<std::string>& folders);

}  // namespace strobo::exports
