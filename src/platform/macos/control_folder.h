// How control sockets are reached.
#pragma once

#include <libproc.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <optional>

#include "platform/posix/control_names.h"

namespace strobo::platform {

// All processes know each other by the same pids.
constexpr uint64_t kOnlyPidSpace = 1;

// Makes it if need be, and returns 0 or the error number. The default folder must be the user's alone, since anybody
// could have made it. /tmp then lets nobody else replace it.
inline int prepare_folder(const char* path) {
  std::array<char, 32> usual{};
  const bool is_default = TextBuffer(usual).add(kDefaultControlFolder).add(geteuid()).view() == path;
  struct stat status{};
  if ((mkdir(path, S_IRWXU) != 0 && errno != EEXIST) || (is_default ? lstat : stat)(path, &status) != 0) return errno;
  if (!S_ISDIR(status.st_mode)) return ENOTDIR;
  return !is_default || (status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0) ? 0 : EPERM;
}

// Calls `bind` or `connect`, and returns 0 or the error number. An address holds only 103 bytes.
inline int use_address(int (*call)(int, const sockaddr*, socklen_t), int socket, std::string_view path) {
  sockaddr_un address{.sun_len = sizeof address, .sun_family = AF_UNIX};
  if (TextBuffer(address.sun_path).add(path).view() != path) return ENAMETOOLONG;
  return call(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 ? 0 : errno;
}

// Room for one descriptor beside a message's bytes.
class MessageWithFile {
 public:
  MessageWithFile(void* bytes, size_t size, int file) : piece_{bytes, size} { control_.file = file; }
  MessageWithFile(const MessageWithFile&) = delete;
  MessageWithFile& operator=(const MessageWithFile&) = delete;

  msghdr* header() { return &header_; }
  int file() const { return header_.msg_controllen == sizeof control_ ? control_.file : -1; }

 private:
  struct Control {
    cmsghdr head{.cmsg_len = sizeof(Control), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    int file = -1;
  };
  static_assert(sizeof(Control) == CMSG_SPACE(sizeof(int)));

  iovec piece_;
  Control control_;
  msghdr header_{.msg_iov = &piece_, .msg_iovlen = 1, .msg_control = &control_, .msg_controllen = sizeof control_};
};

// Nothing if it has ended. Any user may ask.
inline std::optional<proc_bsdshortinfo> describe_process(uint32_t pid) {
  proc_bsdshortinfo answer{};
  const int size = proc_pidinfo(static_cast<int>(pid), PROC_PIDT_SHORTBSDINFO, 0, &answer, sizeof answer);
  return size == sizeof answer ? std::optional(answer) : std::nullopt;
}

}  // namespace strobo::platform
