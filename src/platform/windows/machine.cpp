#include "platform/machine.h"

#include "platform/clock.h"
#include "platform/launch.h"
#include "platform/suspension.h"
#include "platform/windows/unicode.h"

namespace strobo::platform {
namespace {

// GetVersionEx tells a program only what its manifest admits to knowing.
Finding examine_system() {
  constexpr DWORD kBuildWithUtf8 = 18362;
  OSVERSIONINFOW version{};
  version.dwOSVersionInfoSize = sizeof version;
  system_function<LONG WINAPI(OSVERSIONINFOW*)>(L"ntdll.dll", "RtlGetVersion")(&version);
  std::string state = "Windows " + std::to_string(version.dwMajorVersion) + "." +
                      std::to_string(version.dwMinorVersion) + ", build " + std::to_string(version.dwBuildNumber);
  if (auto* wine = system_function<const char*()>(L"ntdll.dll", "wine_get_version"))
    return {"System", state + ", as Wine " + wine() + " has it", "Samples cost far more than on Windows itself."};
  return {"System", state,
          version.dwBuildNumber >= kBuildWithUtf8
              ? ""
              : "Before Windows 10 1903, paths must be ASCII, and before 1803 timers are coarse. Use a newer Windows."};
}

Finding examine_rate() {
  const int64_t reach = timer_reach();
  const std::string state = "sampled at up to about " + std::to_string(kSecond / reach) + " Hz, by suspending them";
  return {"Running threads", state,
          reach <= 2 * kMillisecond ? "" : "This system has no high-resolution timers. `--precise` does without them."};
}

Finding examine_cycles() {
  ULONG64 cycles = 0;
  if (QueryThreadCycleTime(GetCurrentThread(), &cycles) && cycles != 0)
    return {"Blocked threads", "recorded with their stacks, and left alone until they run", ""};
  return {"Blocked threads", "recorded with their stacks, but suspended more often",
          "Use a system on which QueryThreadCycleTime works."};
}

Finding examine_agent() {
  const std::string path = agent_path();
  if (GetFileAttributesW(to_wide(path).c_str()) != INVALID_FILE_ATTRIBUTES) return {"Agent", path, ""};
  return {"Agent", "missing: " + path, "Build or install Strobo again."};
}

}  // namespace

// There are no such clocks here, and so nothing that the user could allow.
std::optional<Obstacle> warm_up_user_clocks() { return std::nullopt; }

std::vector<Finding> examine_machine() { return {examine_system(), examine_rate(), examine_cycles(), examine_agent()}; }

}  // namespace strobo::platform
