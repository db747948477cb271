// `syscall` and `prctl`, by which a program can go round the other interposers. SIGNAL-SAFE.
#include <linux/seccomp.h>

#include "agent/linux/actions.h"
#include "agent/linux/held_signals.h"
#include "agent/linux/libc.h"
#include "agent/linux/masks.h"
#include "agent/linux/rights.h"
#include "agent/linux/sandbox.h"
#include "agent/linux/signal_stacks.h"

namespace strobo::agent {
namespace {

template <typename Value>
Value* as_pointer(long argument) {
  return reinterpret_cast<Value*>(argument);
}

__attribute__((noinline)) long change_action(int number, const platform::KernelAction* raw,
                                             platform::KernelAction* raw_old) {
  struct sigaction action{};
  if (raw != nullptr) {
    action.sa_sigaction = reinterpret_cast<Handler>(raw->handler);
    action.sa_flags = static_cast<int>(raw->flags);
    bits_of(action.sa_mask) = raw->mask;
  }
  struct sigaction old{};
  if (change_program_action(number, raw != nullptr ? &action : nullptr, &old) != 0) return -1;
  if (raw_old != nullptr) {
    *raw_old = {reinterpret_cast<uint64_t>(old.sa_sigaction), static_cast<unsigned>(old.sa_flags),
                reinterpret_cast<uint64_t>(old.sa_restorer), bits_of(old.sa_mask)};
  }
  return 0;
}

__attribute__((noinline)) long change_mask(int how, const SignalMask* raw, SignalMask* raw_old) {
  sigset_t set{};
  if (raw != nullptr) bits_of(set) = *raw;
  sigset_t old{};
  change_program_mask(how, raw != nullptr ? &set : nullptr, &old);
  if (raw_old != nullptr) *raw_old = bits_of(old);
  return 0;
}

__attribute__((noinline)) long change_namespaces(long number, long a, long b) {
  const bool needs_one =
      number == SYS_unshare ? unshare_needs_one_thread(a) : setns_needs_one_thread(static_cast<int>(b));
  return without_threads(needs_one, [&] { return libc().syscall(number, a, b); });
}

__attribute__((noinline)) long change_rights(long number, long a, long b, long c) {
  return with_new_threads(libc().syscall(number, a, b, c));
}

// The C library will not hear of it, so the control's threads would outlive the program's and give it their status.
__attribute__((noinline)) void before_raw_exit() {
  if (is_in_charge() && library::is_listening() &&
      static_cast<uint32_t>(platform::own_thread_id()) == platform::process_id())
    library::control_close();
}

}  // namespace

STROBO_INTERPOSE(int, prctl, int option, long a, long b, long c, long d) {
  if (option == PR_SET_SECCOMP && a == SECCOMP_MODE_STRICT) before_strict_seccomp();
  if (option == PR_SET_SECCOMP && a == SECCOMP_MODE_FILTER) before_seccomp_filter(b);
  const int result = libc().prctl(option, a, b, c, d);
  if (option == PR_SET_NAME && is_in_charge()) recorder::thread_renamed(platform::own_thread_id());
  // They decide what a change of user leaves of a thread's rights, and the C library aborts if its threads then differ.
  return option == PR_SET_SECUREBITS ? with_new_threads(result) : result;
}

// The last line must stay a jump: a `clone` with a new stack cannot return here.
STROBO_INTERPOSE(long, syscall, long number, long a, long b, long c, long d, long e, long f) {
  const int first = static_cast<int>(a);
  switch (number) {
    case SYS_rt_sigaction:
      if (first != kSamplingSignal || d != sizeof(SignalMask)) break;
      return change_action(first, as_pointer<platform::KernelAction>(b), as_pointer<platform::KernelAction>(c));
    case SYS_rt_sigprocmask:
      // A call that is not valid may be a probe for readable memory.
      if (first < SIG_BLOCK || first > SIG_SETMASK || d != sizeof(SignalMask)) break;
      return change_mask(first, as_pointer<SignalMask>(b), as_pointer<SignalMask>(c));
    case SYS_sigaltstack:
      return change_program_stack(as_pointer<stack_t>(a), as_pointer<stack_t>(b));
    case SYS_tgkill:
      if (static_cast<int>(c) == kSamplingSignal && send_to_thread(static_cast<int>(b))) return 0;
      break;
    case SYS_unshare:
    case SYS_setns:
      return change_namespaces(number, a, b);
    case SYS_setuid:
    case SYS_setreuid:
    case SYS_setresuid:
    case SYS_capset:
      return change_rights(number, a, b, c);
    case SYS_exit:
      before_raw_exit();
      break;
    case SYS_prctl:
      return strobo_prctl(first, b, c, d, e);
    case SYS_seccomp:
      if (first == SECCOMP_SET_MODE_STRICT && static_cast<int>(b) == 0) before_strict_seccomp();
      if (first == SECCOMP_SET_MODE_FILTER) before_seccomp_filter(c);
      break;
    default:
      break;
  }
  return libc().syscall(number, a, b, c, d, e, f);
}

}  // namespace strobo::agent
