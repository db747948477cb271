// What the commands ask and do about processes and their descriptors.
#include <sys/prctl.h>

#include <filesystem>
#include <fstream>

#include "platform/clock.h"
#include "platform/launch.h"
#include "platform/linux/control_folder.h"
#include "platform/posix/host.h"

namespace strobo::platform {

// A process whose main thread has left looks like a zombie, but still has threads.
bool process_is_alive(uint32_t pid) {
  std::ifstream status("/proc/" + std::to_string(pid) + "/status");
  bool is_zombie = false;
  for (std::string line; std::getline(status, line);) {
    is_zombie |= line.starts_with("State:\tZ");
    if (line.starts_with("Threads:")) return !is_zombie || line != "Threads:\t1";
  }
  return false;
}

std::string mapped_file(uint32_t pid, const std::string& name) {
  std::ifstream maps("/proc/" + std::to_string(pid) + "/maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.ends_with('/' + name)) return line.substr(line.find('/'));
  }
  return "";
}

std::string working_folder(uint32_t pid) {
  std::error_code gone;
  return std::filesystem::read_symlink("/proc/" + std::to_string(pid) + "/cwd", gone);
}

std::multimap<uint32_t, uint32_t> children_by_parent() {
  std::multimap<uint32_t, uint32_t> children;
  std::error_code unreadable;
  for (const std::filesystem::path& path : std::filesystem::directory_iterator("/proc", unreadable)) {
    const uint32_t child = leading_number(path.filename().native());
    if (child != 0) children.emplace(parent_of(child), child);
  }
  return children;
}

int open_pipe(std::array<int, 2>& ends) { return pipe2(ends.data(), O_CLOEXEC); }

// A limit on its size does not stop one that goes to a program.
void forbid_core_dump() { prctl(PR_SET_DUMPABLE, 0); }

void poll_until(std::span<pollfd> waits, int64_t deadline) {
  const timespec left = to_timespec(std::max<int64_t>(deadline - now(), 0));
  ppoll(waits.data(), waits.size(), &left, nullptr);
}

int open_to_hold(const std::string& path) { return open(path.c_str(), O_PATH | O_CLOEXEC); }
std::string path_of_descriptor(int file) { return "/proc/self/fd/" + std::to_string(file); }

}  // namespace strobo::platform
