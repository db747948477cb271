// SIGNAL-SAFE.
#include "agent/linux/masks.h"

#include <cerrno>

#include "agent/linux/held_signals.h"
#include "agent/linux/libc.h"

namespace strobo::agent {
namespace {

int fail_with(int error) {
  if (error != 0) errno = error;
  return error == 0 ? 0 : -1;
}

int change_marked_signals(int how, sigset_t set, sigset_t* old) {
  // With only one of the two signals named, the marker depends on the other.
  if (how != SIG_SETMASK && (bits_of(set) & kMarkedBits) != kMarkedBits) {
    const SignalMask current = to_program_mask(kernel_mask());
    bits_of(set) = how == SIG_BLOCK ? current | bits_of(set) : current & ~bits_of(set);
    how = SIG_SETMASK;
  }
  const bool blocks = how != SIG_UNBLOCK && (bits_of(set) & kSamplingSignalBit) != 0;
  if (how != SIG_UNBLOCK) bits_of(set) = to_kernel_mask(bits_of(set));
  const int error = libc().pthread_sigmask(how, &set, old);
  on_mask_changed(blocks);
  return error;
}

// For a mask that the program has filled in itself. It is changed where it is: a context cannot be copied.
void mark_in_place(const ucontext_t* context) {
  if ((bits_of(context->uc_sigmask) & kSamplingSignalBit) == 0 || !is_in_charge()) return;
  SignalMask& bits = bits_of(const_cast<ucontext_t*>(context)->uc_sigmask);
  bits = to_kernel_mask(bits);
}

}  // namespace

SignalMask to_kernel_mask(SignalMask program) {
  if ((program & kMarkedBits) == 0) return program;
  this_thread.marker_meaning = program & kMarkedBits;
  return (is_muted() ? program : program & ~kSamplingSignalBit) | kMarkerBit;
}

int change_program_mask(int how, const sigset_t* set, sigset_t* old) {
  const SignalMask meaning = this_thread.marker_meaning;
  const bool concerns_us =
      set != nullptr &&
      (how == SIG_SETMASK || ((how == SIG_BLOCK || how == SIG_UNBLOCK) && (bits_of(*set) & kMarkedBits) != 0));
  const int error =
      concerns_us && is_in_charge() ? change_marked_signals(how, *set, old) : libc().pthread_sigmask(how, set, old);
  if (error == 0 && old != nullptr && meaning != 0 && (bits_of(*old) & kMarkerBit) != 0) {
    bits_of(*old) = (bits_of(*old) & ~kMarkerBit) | meaning;
  }
  return error;
}

STROBO_INTERPOSE(int, pthread_sigmask, int how, const sigset_t* set, sigset_t* old) {
  return change_program_mask(how, set, old);
}

STROBO_INTERPOSE(int, sigprocmask, int how, const sigset_t* set, sigset_t* old) {
  return fail_with(change_program_mask(how, set, old));
}

STROBO_INTERPOSE(int, setcontext, const ucontext_t* context) {
  mark_in_place(context);
  return libc().setcontext(context);
}

// The last line must stay a jump, since the saved context can be resumed more than once.
STROBO_INTERPOSE(int, swapcontext, ucontext_t* saved, const ucontext_t* context) {
  mark_in_place(context);
  return libc().swapcontext(saved, context);
}

// The C library builds these older calls on a sigprocmask that cannot be interposed.
STROBO_INTERPOSE(int, sigblock, int mask) {
  sigset_t set{};
  bits_of(set) = static_cast<unsigned>(mask);
  sigset_t old{};
  change_program_mask(SIG_BLOCK, &set, &old);
  return static_cast<int>(bits_of(old));
}

STROBO_INTERPOSE(int, sigsetmask, int mask) {
  sigset_t set{};
  bits_of(set) = static_cast<unsigned>(mask);
  sigset_t old{};
  change_program_mask(SIG_SETMASK, &set, &old);
  return static_cast<int>(bits_of(old));
}

STROBO_INTERPOSE(int, sighold, int number) {
  sigset_t set{};
  return sigaddset(&set, number) != 0 ? -1 : fail_with(change_program_mask(SIG_BLOCK, &set, nullptr));
}

STROBO_INTERPOSE(int, sigrelse, int number) {
  sigset_t set{};
  return sigaddset(&set, number) != 0 ? -1 : fail_with(change_program_mask(SIG_UNBLOCK, &set, nullptr));
}

}  // namespace strobo::agent
