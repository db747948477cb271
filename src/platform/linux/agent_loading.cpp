// Has the loader put the agent in a command.
#include <fcntl.h>

#include <filesystem>
#include <fstream>

#include "platform/launch.h"
#include "platform/linux/preload.h"
#include "platform/posix/host.h"
#include "platform/posix/variables.h"

namespace strobo::platform {
namespace {

// The user's own libraries stay in front, and so reach the agent as they would the C library.
std::string preload_with(const std::string& agent) {
  const std::string before = variable(kPreloadVariable);
  std::string memory(before.size() + 1, '\0');
  TextBuffer others(memory);
  add_other_libraries(others, before);
  return std::string(others.view()) + (others.view().empty() ? "" : ":") + agent;
}

// The agent's own request to be let in front of AddressSanitizer loses to a program that has default options too.
bool loads_asan(const std::string& program) {
  constexpr size_t kWhereLibrariesAreNamed = size_t{256} << 10;
  std::string head(kWhereLibrariesAreNamed, '\0');
  std::ifstream(program, std::ios::binary).read(head.data(), static_cast<std::streamsize>(head.size()));
  return head.starts_with("\177ELF") && head.find("libasan.so") != std::string::npos;
}

// LD_PRELOAD has no way to quote a separator, and expands some words after a dollar sign.
bool can_be_preloaded(const std::string& path) { return path.find_first_of(" :$") == std::string::npos; }

}  // namespace

std::string agent_path() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib/strobo" / kAgentFileName;
}

std::string name_for_loader(const std::string& path, Descriptor* holder) {
  const std::string folder = std::filesystem::path(path).parent_path();
  if (holder == nullptr && path.find_first_of(":;$") != std::string::npos) {
    throw std::system_error(EINVAL, std::generic_category(),
                            "the loader cannot take a path with ':', ';' or '$': " + path);
  }
  if (can_be_preloaded(path)) return path;
  if (holder != nullptr) {
    *holder = Descriptor(open(folder.c_str(), O_PATH | O_CLOEXEC));
    return std::filesystem::path("/proc") / std::to_string(getpid()) / "fd" / std::to_string(holder->get()) /
           kAgentFileName;
  }
  // No process of ours stays to hold the folder open, so the loader is told to search it.
  const std::string others = variable("LD_LIBRARY_PATH");
  set_variable("LD_LIBRARY_PATH", others + (others.empty() ? "" : ":") + folder);
  return std::string(kAgentFileName);
}

void preload_in_environment(const std::string& agent, const std::string& program) {
  set_variable(kPreloadVariable, preload_with(agent));
  if (loads_asan(program)) set_variable("ASAN_OPTIONS", "verify_asan_link_order=0:" + variable("ASAN_OPTIONS"));
}

}  // namespace strobo::platform
