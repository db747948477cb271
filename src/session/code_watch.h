// Follows the files in which the command's runtimes list their generated code.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "profile/code_files.h"

namespace strobo::session {

class CodeWatch {
 public:
  void look(const std::vector<uint32_t>& pids, int64_t now);
  void forget_the_gone();
  const profile::CodeFilesByPid& seen() const { return seen_; }

 private:
  struct Search {
    int64_t due;
    int64_t gap;
  };

  profile::CodeFilesByPid seen_;
  std::vector<uint32_t> gone_;
  std::map<uint32_t, Search> searches_;  // For a jitdump file, by pid.
};

}  // namespace strobo::session
