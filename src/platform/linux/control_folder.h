// How control sockets are reached.
#pragma once

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <string_view>

#include "platform/linux/syscall.h"
#include "platform/posix/control_names.h"

namespace strobo::platform {

// Makes it if need be, and gives a descriptor or minus the error number. The default folder must be the user's alone,
// since anybody could have made it.
inline long open_control_folder(const char* path) {
  std::array<char, 32> usual{};
  const long user = sys(SYS_geteuid);
  const bool is_default = TextBuffer(usual).add(kDefaultControlFolder).add(user).view() == path;
  const long made = sys(SYS_mkdirat, AT_FDCWD, path, S_IRWXU);
  const long folder =
      sys(SYS_openat, AT_FDCWD, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC | (is_default ? O_NOFOLLOW : 0));
  if (folder < 0 || !is_default) return folder == -ENOENT && made < 0 ? made : folder;
  struct stat status{};
  if (sys(SYS_fstat, folder, &status) == 0 && status.st_uid == user && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0)
    return folder;
  sys(SYS_close, folder);
  return -EPERM;
}

// 0 if it cannot be read.
inline uint32_t parent_of(uint32_t pid) {
  std::array<char, 256> text{};
  const long file = sys(SYS_openat, AT_FDCWD, TextBuffer(text).add("/proc/").add(pid).add("/stat").c_str(), O_RDONLY);
  if (file < 0) return 0;
  std::string_view fields(text.data(), std::max(sys(SYS_read, file, text.data(), text.size()), 0L));
  sys(SYS_close, file);
  fields.remove_prefix(fields.rfind(')') + 1);
  for (int field = 0; field < 2; ++field) take_until(fields, ' ');
  return leading_number(fields);
}

inline uint64_t read_pid_space() {
  struct stat status{};
  return sys(SYS_newfstatat, AT_FDCWD, "/proc/self/ns/pid", &status, 0) == 0 ? status.st_ino : 0;
}

// An address holds only 107 bytes, so a deep folder is reached through its descriptor.
inline sockaddr_un control_address(std::string_view folder_path, int folder, std::string_view name) {
  sockaddr_un address{.sun_family = AF_UNIX};
  TextBuffer path(address.sun_path);
  const bool fits = folder_path.size() + name.size() + 1 < sizeof address.sun_path;
  (fits ? path.add(folder_path) : path.add("/proc/thread-self/fd/").add(folder)).add("/").add(name);
  return address;
}

}  // namespace strobo::platform
