// Calls a function after each instruction that this thread runs. Each processor's folder has the rest.
#pragma once

#include <ucontext.h>

#include <cerrno>
#include <csignal>
#include <functional>
#include <utility>
#include <vector>

#include "unwind/registers.h"

namespace strobo::unwind {

Registers registers_of(const ucontext_t& context);

class SingleStepping {
 public:
  // `on_step` runs in a signal handler.
  explicit SingleStepping(std::function<void(const ucontext_t&)> on_step, int flags = 0)
      : on_step_(std::move(on_step)) {
    instance = this;
    struct sigaction action{};
    action.sa_sigaction = [](int, siginfo_t*, void* context) {
      const int saved_errno = errno;
      instance->on_trap(*static_cast<ucontext_t*>(context));
      errno = saved_errno;
    };
    action.sa_flags = SA_SIGINFO | flags;
    sigaction(SIGTRAP, &action, &previous_action_);
  }
  SingleStepping(const SingleStepping&) = delete;
  SingleStepping& operator=(const SingleStepping&) = delete;
  ~SingleStepping() { sigaction(SIGTRAP, &previous_action_, nullptr); }

  // A trap follows each instruction from the one after the return.
  static void start();
  static void stop();

 private:
  void on_trap(ucontext_t& context);

  static inline SingleStepping* instance = nullptr;
  std::function<void(const ucontext_t&)> on_step_;
  struct sigaction previous_action_{};
};

// An alternate signal stack, for as long as the object lives.
class AlternateStack {
 public:
  AlternateStack() {
    const stack_t alternate{.ss_sp = memory_.data(), .ss_size = memory_.size()};
    sigaltstack(&alternate, &previous_);
  }
  AlternateStack(const AlternateStack&) = delete;
  AlternateStack& operator=(const AlternateStack&) = delete;
  ~AlternateStack() { sigaltstack(&previous_, nullptr); }

 private:
  std::vector<char> memory_ = std::vector<char>(1 << 20);
  stack_t previous_{};
};

}  // namespace strobo::unwind
