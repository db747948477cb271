#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "profile/recording_file.h"

namespace strobo::profile {

// Joins recordings into one that has all their processes. Those made at the same time, by the wall clock, stand side by
// side. The rest follow one another, without the gaps between them.
class Merger {
 public:
  // Throws std::runtime_error if it cannot stand beside the others. `name` is for messages.
  void add(const std::string& name, RecordingFile file);

  // Returns sentences about what the user should know; the merged recording has them as notices.
  std::vector<std::string> write(const std::function<void(std::string_view)>& sink);

 private:
  struct Input {
    std::string name;
    std::string bytes;
    std::string names;
    Recording summary;  // Without its samples, markers and stacks.
  };

  struct Sampled {
    uint64_t from;
    uint64_t to;
    size_t input;
  };

  void check_overlap(const std::string& name, const Recording& recording);
  format::Session common_session();

  std::vector<Input> inputs_;
  std::map<std::pair<uint32_t, uint64_t>, std::vector<Sampled>> sampled_;  // By pid and the process's start.
  std::vector<std::string> notices_;
};

}  // namespace strobo::profile
