// The program's view of its signal handlers. SIGNAL-SAFE.
//
// The kernel always has Strobo's handler for the sampling signal. Other handlers go to the kernel as they are, unless
// they ask for the signal stack or block the sampling signal: delivery.h then stands in front of them.
#pragma once

#include <csignal>
#include <cstdint>

#include "agent/linux/agent.h"

namespace strobo::agent {

using Handler = void (*)(int, siginfo_t*, void*);

struct Action {
  uint64_t handler = 0;
  uint64_t flags = 0;
  SignalMask mask = 0;

  bool is_ignored() const { return handler == reinterpret_cast<uint64_t>(SIG_IGN); }
  bool has_handler() const { return handler != reinterpret_cast<uint64_t>(SIG_DFL) && !is_ignored(); }

  // Go's runtime asks for the signal stack and blocks every signal. So do a few other programs.
  bool looks_like_go() const {
    constexpr SignalMask kLibraryOwn = platform::signal_bit(32) | platform::signal_bit(33);
    return (flags & SA_ONSTACK) != 0 && (mask | kLibraryOwn) == ~SignalMask{0};
  }
};

// With every signal blocked, in a process of one thread.
void take_over_actions();
void take_over_actions_in_child();

// For the sampling signal, or one that reached on_program_signal.
Action program_action(int number);

// As sigaction.
int change_program_action(int number, const struct sigaction* action, struct sigaction* old);

// For SA_RESETHAND.
void reset_sampling_action();

// While one of these lives, a program that is started inherits the wish to ignore the sampling signal, if there is one.
class InheritableAction {
 public:
  InheritableAction();
  ~InheritableAction();
  InheritableAction(const InheritableAction&) = delete;
  InheritableAction& operator=(const InheritableAction&) = delete;

 private:
  bool changed_ = false;
};

}  // namespace strobo::agent
