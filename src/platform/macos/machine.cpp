#include "platform/machine.h"

#include <sys/sysctl.h>
#include <unistd.h>

#include <array>

#include "platform/clock.h"
#include "platform/launch.h"
#include "platform/suspension.h"

namespace strobo::platform {
namespace {

// Zero if the system does not say.
template <typename Value>
Value setting(const char* name) {
  Value value{};
  size_t size = sizeof value;
  return sysctlbyname(name, &value, &size, nullptr, 0) == 0 ? value : Value{};
}

Finding examine_system() {
  const std::string state = std::string("macOS ") + setting<std::array<char, 64>>("kern.osproductversion").data();
  if (setting<int>("sysctl.proc_translated") == 0) return {"System", state, ""};
  return {"System", state + ", under Rosetta",
          "To suspend a translated thread can hang it. Build Strobo and the program for arm64."};
}

}  // namespace

// There are no such clocks here, and so nothing that the user could allow.
std::optional<Obstacle> warm_up_user_clocks() { return std::nullopt; }

std::vector<Finding> examine_machine() {
  const std::string agent = agent_path();
  return {examine_system(),
          {"Running threads",
           "sampled at up to about " + std::to_string(kSecond / timer_reach()) + " Hz, by suspending them"},
          {"Blocked threads", "recorded with their stacks, and left alone until they run"},
          {"Programs", "any but those that came with macOS, and those that are hardened, sandboxed or setuid"},
          access(agent.c_str(), R_OK) == 0 ? Finding{"Agent", agent}
                                           : Finding{"Agent", "missing: " + agent, "Build or install Strobo again."}};
}

}  // namespace strobo::platform
