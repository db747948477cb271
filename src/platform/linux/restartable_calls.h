// SIGNAL-SAFE.
#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>

namespace strobo::platform {

// Whether the call honours SA_RESTART. Others that are wound back, such as clone, start again whatever the handler
// says. It knows the calls that every processor has.
inline bool honours_restart_flag(long number, long second_argument) {
  // clang-format off
  static constexpr auto kInterruptible = std::to_array<short>({
      SYS_read, SYS_readv, SYS_pread64, SYS_preadv, SYS_preadv2, SYS_write, SYS_writev, SYS_pwrite64, SYS_pwritev,
      SYS_pwritev2, SYS_ioctl, SYS_openat, SYS_wait4, SYS_waitid, SYS_accept, SYS_accept4, SYS_connect, SYS_recvfrom,
      SYS_recvmsg, SYS_recvmmsg, SYS_sendto, SYS_sendmsg, SYS_sendmmsg, SYS_flock, SYS_fcntl, SYS_mq_timedsend,
      SYS_mq_timedreceive, SYS_getrandom, SYS_sendfile, SYS_splice, SYS_tee, SYS_vmsplice});
  // clang-format on
  if (number != SYS_futex) return std::ranges::find(kInterruptible, number) != kInterruptible.end();
  const int operation = static_cast<int>(second_argument) & FUTEX_CMD_MASK;
  return operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET;
}

}  // namespace strobo::platform
