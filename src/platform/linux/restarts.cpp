// SIGNAL-SAFE.
#include "platform/linux/restarts.h"

#include <bit>

#include "platform/linux/context.h"
#include "platform/linux/signals.h"

namespace strobo::platform {
namespace {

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

}  // namespace

void undo_restart(ucontext_t& context) {
  if (is_restarting(context)) fail_restarting_call(context);
}

void undo_unwanted_restart(ucontext_t& context, const std::optional<Interrupt>& interrupt) {
  if (interrupt && interrupt->context != nullptr && interrupt->origin == Interrupt::Origin::kUserMode) return;
  if (is_restarting(context) && next_handler_interrupts(bits_of(context.uc_sigmask))) fail_restarting_call(context);
}

}  // namespace strobo::platform
