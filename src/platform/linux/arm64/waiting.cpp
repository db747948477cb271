// SIGNAL-SAFE.
#include "platform/linux/arm64/waiting.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "platform/linux/syscall.h"

namespace strobo::platform {
namespace {

bool blocks(long descriptor) {
  const long flags = sys(SYS_fcntl, descriptor, F_GETFL);
  return flags >= 0 && (flags & O_NONBLOCK) == 0;
}

bool waits_for(short event, long descriptor) {
  pollfd file{static_cast<int>(descriptor), event, 0};
  timespec at_once{};
  return blocks(descriptor) && sys(SYS_ppoll, &file, 1, &at_once, nullptr, 0) == 0;
}

bool waits_on_socket(short event, long descriptor, long flags) {
  return (flags & MSG_DONTWAIT) == 0 && waits_for(event, descriptor);
}

mode_t type_of(long folder, const char* path, int flags) {
  struct stat status{};
  return sys(SYS_newfstatat, folder, path, &status, flags) == 0 ? status.st_mode & S_IFMT : 0;
}

bool waits_for_child(long kind, long id, long options) {
  siginfo_t info{};
  return (options & WNOHANG) == 0 && sys(SYS_waitid, kind, id, &info, options | WNOHANG | WNOWAIT, nullptr) == 0 &&
         info.si_pid == 0;
}

}  // namespace

bool would_wait(long number, const std::array<long, 6>& arguments) {
  const auto [first, second, third, fourth, fifth, sixth] = arguments;
  switch (number) {
    case SYS_read:
    case SYS_readv:
    case SYS_pread64:
    case SYS_preadv:
    case SYS_preadv2:
    case SYS_accept:
    case SYS_accept4:
    case SYS_mq_timedreceive:
      return waits_for(POLLIN, first);
    case SYS_write:
    case SYS_writev:
    case SYS_pwrite64:
    case SYS_pwritev:
    case SYS_pwritev2:
    case SYS_mq_timedsend:
      return waits_for(POLLOUT, first);
    case SYS_recvfrom:
    case SYS_recvmmsg:
      return waits_on_socket(POLLIN, first, fourth);
    case SYS_recvmsg:
      return waits_on_socket(POLLIN, first, third);
    case SYS_sendto:
    case SYS_sendmmsg:
      return waits_on_socket(POLLOUT, first, fourth);
    case SYS_sendmsg:
      return waits_on_socket(POLLOUT, first, third);
    case SYS_sendfile:
      return waits_for(POLLOUT, first) || waits_for(POLLIN, second);
    case SYS_splice:
      return (sixth & SPLICE_F_NONBLOCK) == 0 && (waits_for(POLLIN, first) || waits_for(POLLOUT, third));
    case SYS_tee:
      return (fourth & SPLICE_F_NONBLOCK) == 0 && (waits_for(POLLIN, first) || waits_for(POLLOUT, second));
    case SYS_vmsplice:
      return (fourth & SPLICE_F_NONBLOCK) == 0 && waits_for(POLLIN | POLLOUT, first);
    case SYS_connect:
      return blocks(first);
    case SYS_ioctl:
      return type_of(first, "", AT_EMPTY_PATH) == S_IFCHR;
    case SYS_openat:
      return (third & (O_NONBLOCK | O_PATH)) == 0 && (third & O_ACCMODE) != O_RDWR &&
             type_of(first, reinterpret_cast<const char*>(second), 0) == S_IFIFO;
    case SYS_wait4: {
      const auto child = static_cast<pid_t>(first);
      return waits_for_child(child == -1 ? P_ALL
                             : child > 0 ? P_PID
                                         : P_PGID,
                             child < 0 ? -long{child} : child, third | WEXITED);
    }
    case SYS_waitid:
      return waits_for_child(first, second, fourth);
    case SYS_flock:
      return (second & (LOCK_NB | LOCK_UN)) == 0;
    case SYS_fcntl:
      return static_cast<int>(second) == F_SETLKW || static_cast<int>(second) == F_OFD_SETLKW;
    default:
      return number == SYS_futex;
  }
}

}  // namespace strobo::platform
