// Has dyld put the agent in a command.
#include <filesystem>

#include "platform/launch.h"
#include "platform/macos/insertion.h"
#include "platform/modules.h"
#include "platform/posix/host.h"
#include "platform/posix/variables.h"

namespace strobo::platform {

std::string agent_path() {
  find_permanent_modules();
  return std::filesystem::path(executable_path()).parent_path().parent_path() / "lib/strobo" / kAgentDylib;
}

std::string name_for_loader(const std::string& path, Descriptor* /*holder*/) {
  if (path.find(':') == std::string::npos) return path;
  throw std::system_error(EINVAL, std::generic_category(), "the loader cannot take a path with ':': " + path);
}

void preload_in_environment(const std::string& agent, const std::string& /*program*/) {
  const std::string before = variable(kInsertionVariable);
  std::string memory(before.size() + agent.size() + 2, '\0');
  set_variable(kInsertionVariable, std::string(with_agent(before, agent, memory)));
  if (variable(kForkSafetyVariable).empty()) set_variable(kForkSafetyVariable, "YES");
}

}  // namespace strobo::platform
