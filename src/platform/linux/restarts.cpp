// SIGNAL-SAFE.
#include "platform/linux/restarts.h"

#include <linux/futex.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>

#include "platform/linux/signals.h"

namespace strobo::platform {
namespace {

constexpr greg_t kInstructionSize = 2;

// The calls that honour SA_RESTART. Others that are wound back, such as clone, start again whatever the handler says.
// clang-format off
constexpr auto kInterruptible = std::to_array<greg_t>({
    SYS_read, SYS_readv, SYS_pread64, SYS_preadv, SYS_preadv2, SYS_write, SYS_writev, SYS_pwrite64, SYS_pwritev,
    SYS_pwritev2, SYS_ioctl, SYS_open, SYS_openat, SYS_creat, SYS_wait4, SYS_waitid, SYS_accept, SYS_accept4,
    SYS_connect, SYS_recvfrom, SYS_recvmsg, SYS_recvmmsg, SYS_sendto, SYS_sendmsg, SYS_sendmmsg, SYS_flock, SYS_fcntl,
    SYS_mq_timedsend, SYS_mq_timedreceive, SYS_getrandom, SYS_sendfile, SYS_splice, SYS_tee, SYS_vmsplice});
// clang-format on

bool honours_restart_flag(const greg_t* registers) {
  if (registers[REG_RAX] != SYS_futex)
    return std::ranges::find(kInterruptible, registers[REG_RAX]) != kInterruptible.end();
  const int operation = static_cast<int>(registers[REG_RSI]) & FUTEX_CMD_MASK;
  return operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET;
}

bool next_handler_interrupts(SignalMask blocked) {
  SignalMask pending = 0;
  sys(SYS_rt_sigpending, &pending, sizeof pending);
  for (pending &= ~blocked & ~signal_bit(sampling_signal()); pending != 0; pending &= pending - 1) {
    KernelAction action;
    sys(SYS_rt_sigaction, std::countr_zero(pending) + 1, nullptr, &action, sizeof action.mask);
    if (action.handler > reinterpret_cast<uint64_t>(SIG_IGN)) return (action.flags & SA_RESTART) == 0;
  }
  return false;
}

// `syscall` leaves its return address in rcx and the flags in r11.
bool is_restarting(const greg_t* registers) {
  return static_cast<uint64_t>(registers[REG_RCX]) - static_cast<uint64_t>(registers[REG_RIP]) == kInstructionSize &&
         registers[REG_R11] == registers[REG_EFL] && honours_restart_flag(registers);
}

}  // namespace

void undo_restart(ucontext_t& context) {
  greg_t* registers = context.uc_mcontext.gregs;
  if (!is_restarting(registers)) return;
  registers[REG_RIP] += kInstructionSize;
  registers[REG_RAX] = -EINTR;
}

void undo_unwanted_restart(ucontext_t& context) {
  if (is_restarting(context.uc_mcontext.gregs) && next_handler_interrupts(context.uc_sigmask.__val[0])) {
    undo_restart(context);
  }
}

}  // namespace strobo::platform
