// SIGNAL-SAFE.
#include "agent/linux/actions.h"

#include <array>
#include <atomic>

#include "agent/linux/delivery.h"
#include "agent/linux/held_signals.h"
#include "agent/linux/libc.h"
#include "agent/linux/masks.h"
#include "agent/linux/spare_stack.h"
#include "platform/clock.h"

namespace strobo::agent {
namespace {

// The holder of the ActionLock fills the copy that is not in use and then counts up; a handler reads again if the
// count has moved. So neither a handler nor a forked child ever waits for a writer.
class ActionSlot {
 public:
  Action load() const {
    for (;;) {
      const uint32_t version = version_.load();
      const Copy& copy = copies_[version % 2];
      const Action action{copy[0].load(), copy[1].load(), copy[2].load()};
      if (version_.load() == version) return action;
    }
  }

  void store(const struct sigaction& action) {
    Copy& copy = copies_[(version_.load() + 1) % 2];
    copy[0].store(reinterpret_cast<uint64_t>(action.sa_sigaction));
    copy[1].store(static_cast<unsigned>(action.sa_flags));
    copy[2].store(bits_of(action.sa_mask));
    version_.fetch_add(1);
  }

 private:
  using Copy = std::array<std::atomic<uint64_t>, 3>;
  std::atomic<uint32_t> version_;
  std::array<Copy, 2> copies_;
};

std::array<ActionSlot, NSIG> actions;
std::atomic<uint32_t> lock_word{0};

// Written under the lock. The kernel discards such a signal only if its target does not block it, and would otherwise
// wake another thread for it, so a sample leaves these unblocked.
std::atomic<SignalMask> ignored_signals{0};

class ActionLock {
 public:
  ActionLock() {
    while (lock_word.exchange(1) != 0)
      platform::wait_while(lock_word, 1, platform::now() + 50 * platform::kMicrosecond);
  }
  ~ActionLock() { lock_word.store(0); }
  ActionLock(const ActionLock&) = delete;
  ActionLock& operator=(const ActionLock&) = delete;

 private:
  platform::BlockAllSignals blocked_;
};

bool has_handler(const struct sigaction& action) {
  return action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
}

bool needs_wrapper(int number, const struct sigaction& action) {
  return has_handler(action) && action.sa_sigaction != on_program_signal &&
         ((action.sa_flags & SA_ONSTACK) != 0 || (bits_of(action.sa_mask) & kMarkedBits) != 0 ||
          number == kMarkerSignal);
}

// Straight to the C library: a sanitizer's sigaction would put off the handler until later.
void install_sampling_handler() {
  const Action program = program_action(kSamplingSignal);
  struct sigaction ours{};
  ours.sa_sigaction = on_sampling_signal;
  ours.sa_flags = SA_SIGINFO | SA_ONSTACK | (program.has_handler() ? program.flags & SA_RESTART : SA_RESTART);
  bits_of(ours.sa_mask) = ~ignored_signals.load();
  __sigaction(kSamplingSignal, &ours, nullptr);
}

bool changes_ignoring(int number, sighandler_t handler) {
  const bool by_default = number == SIGCHLD || number == SIGWINCH || number == SIGCONT;
  const bool ignores = number != kSamplingSignal && (handler == SIG_IGN || (handler == SIG_DFL && by_default));
  return ignores != ((ignored_signals.load() & platform::signal_bit(number)) != 0);
}

void follow_ignoring(int number, sighandler_t handler) {
  if (!changes_ignoring(number, handler)) return;
  ignored_signals.fetch_xor(platform::signal_bit(number));
  install_sampling_handler();
}

int install(int number, const struct sigaction& action, struct sigaction* old) {
  if (number == kSamplingSignal) {
    __sigaction(number, nullptr, old);
    if (action.sa_sigaction != on_sampling_signal) actions[number].store(action);
    install_sampling_handler();
    on_sampling_action_changed(program_action(number));
    if (!has_handler(action)) discard_held_signals();
    return 0;
  }
  follow_ignoring(number, action.sa_handler);
  if (!needs_wrapper(number, action)) return libc().sigaction(number, &action, old);
  actions[number].store(action);
  struct sigaction wrapped = action;
  wrapped.sa_sigaction = on_program_signal;
  wrapped.sa_flags |= SA_SIGINFO;
  bits_of(wrapped.sa_mask) = ~SignalMask{0};
  return libc().sigaction(number, &wrapped, old);
}

// Turns what the kernel had into what the program had set.
void disguise(struct sigaction& seen, const Action& program) {
  if (seen.sa_sigaction != on_sampling_signal && seen.sa_sigaction != on_program_signal) return;
  constexpr unsigned kRestorer = 0x04000000;
  seen.sa_sigaction = reinterpret_cast<Handler>(program.handler);
  seen.sa_flags = static_cast<int>(program.flags | (program.handler != 0 ? kRestorer : 0));
  bits_of(seen.sa_mask) = program.mask & ~(platform::signal_bit(SIGKILL) | platform::signal_bit(SIGSTOP));
}

void take_over(int number) {
  struct sigaction action{};
  if (__sigaction(number, nullptr, &action) != 0) return;
  if (number == kSamplingSignal || needs_wrapper(number, action)) install(number, action, nullptr);
  follow_ignoring(number, action.sa_handler);
}

bool is_signal(int number) { return number > 0 && number < NSIG; }

sighandler_t set_handler(int number, sighandler_t handler, int flags, SignalMask mask) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = flags;
  bits_of(action.sa_mask) = mask;
  struct sigaction old{};
  return change_program_action(number, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

// The C library's own `signal` is kept for other signals, since it alone knows what siginterrupt has asked.
sighandler_t set_by(sighandler_t (*library)(int, sighandler_t), int number, sighandler_t handler, int flags) {
  if (number == kSamplingSignal && handler != SIG_ERR) {
    return set_handler(number, handler, flags, (flags & SA_NODEFER) != 0 ? 0 : kSamplingSignalBit);
  }
  if (is_signal(number) && changes_ignoring(number, handler) && is_in_charge()) {
    with_room([&] {
      const ActionLock lock;
      follow_ignoring(number, handler);
    });
  }
  struct sigaction old{};
  old.sa_handler = library(number, handler);
  if (is_signal(number)) disguise(old, program_action(number));
  return old.sa_handler;
}

}  // namespace

void take_over_actions() {
  take_over(kSamplingSignal);
  platform::expect_sampling_handler();
  for (int number = 1; number < NSIG; ++number) take_over(number);
}

// A parent that was not in charge may have replaced the handler.
void take_over_actions_in_child() {
  lock_word.store(0);
  take_over(kSamplingSignal);
}

Action program_action(int number) { return actions[number].load(); }

int change_program_action(int number, const struct sigaction* action, struct sigaction* old) {
  if (!is_signal(number)) return libc().sigaction(number, action, old);
  Action before = program_action(number);
  int result = 0;
  const bool concerns_us = action != nullptr && (number == kSamplingSignal || needs_wrapper(number, *action) ||
                                                 changes_ignoring(number, action->sa_handler));
  if (concerns_us && is_in_charge()) {
    with_room([&] {
      const struct sigaction wanted = *action;  // `old` may be the same memory.
      const ActionLock lock;
      before = program_action(number);
      result = install(number, wanted, old);
    });
  } else {
    result = number == kSamplingSignal ? __sigaction(number, action, old) : libc().sigaction(number, action, old);
  }
  if (result == 0 && old != nullptr) disguise(*old, before);
  return result;
}

void reset_sampling_action() {
  const ActionLock lock;
  actions[kSamplingSignal].store({});
  install_sampling_handler();
}

InheritableAction::InheritableAction() {
  struct sigaction current{};
  if (!program_action(kSamplingSignal).is_ignored() || __sigaction(kSamplingSignal, nullptr, &current) != 0) return;
  changed_ = current.sa_sigaction == on_sampling_signal;
  current.sa_handler = SIG_IGN;
  if (changed_) __sigaction(kSamplingSignal, &current, nullptr);
}

InheritableAction::~InheritableAction() {
  if (changed_) install_sampling_handler();
}

STROBO_INTERPOSE(int, sigaction, int number, const struct sigaction* action, struct sigaction* old) {
  return change_program_action(number, action, old);
}

STROBO_INTERPOSE(sighandler_t, signal, int number, sighandler_t handler) {
  return set_by(libc().signal, number, handler, SA_RESTART);
}

STROBO_INTERPOSE(sighandler_t, sysv_signal, int number, sighandler_t handler) {
  return set_by(libc().sysv_signal, number, handler, static_cast<int>(SA_RESETHAND | SA_NODEFER));
}

STROBO_INTERPOSE(sighandler_t, bsd_signal, int number, sighandler_t handler) { return strobo_signal(number, handler); }
STROBO_INTERPOSE(sighandler_t, ssignal, int number, sighandler_t handler) { return strobo_signal(number, handler); }

STROBO_INTERPOSE(sighandler_t, __sysv_signal, int number, sighandler_t handler) {
  return strobo_sysv_signal(number, handler);
}

STROBO_INTERPOSE(int, sigignore, int number) { return set_handler(number, SIG_IGN, 0, 0) == SIG_ERR ? -1 : 0; }

STROBO_INTERPOSE(sighandler_t, sigset, int number, sighandler_t handler) {
  struct sigaction old{};
  sigset_t set{};
  if (sigaddset(&set, number) != 0 || change_program_action(number, nullptr, &old) != 0) return SIG_ERR;
  if (handler != SIG_HOLD && set_handler(number, handler, 0, 0) == SIG_ERR) return SIG_ERR;
  sigset_t mask{};
  change_program_mask(handler == SIG_HOLD ? SIG_BLOCK : SIG_UNBLOCK, &set, &mask);
  return (bits_of(mask) & bits_of(set)) != 0 ? SIG_HOLD : old.sa_handler;
}

}  // namespace strobo::agent
