// Has unmodified runtimes list their generated code, by their environment variables.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "platform/launch.h"
#include "profile/code_files.h"

namespace strobo::session {

// "node", "java" and "python".
std::vector<std::string> runtime_names();

// The one that runs this program or script, if any.
std::vector<std::string> runtimes_of(const std::string& path);

class RuntimeSetup {
 public:
  // What the user has already set stays as it is.
  explicit RuntimeSetup(const std::vector<std::string>& runtimes);

  const std::vector<platform::Variable>& variables() const { return variables_; }

  // Removes the files that these processes, which have ended, wrote only because of those variables.
  void clean_up(const std::vector<uint32_t>& pids, const profile::CodeFilesByPid& seen) const;

 private:
  std::vector<platform::Variable> variables_;
  bool user_wants_files_ = false;
};

}  // namespace strobo::session
