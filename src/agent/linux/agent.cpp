// The agent's start, its new start in a forked child, and the process's end. SIGNAL-SAFE, except the start.
#include "agent/linux/agent.h"

#include <array>
#include <atomic>

#include "agent/linux/actions.h"
#include "agent/linux/environment.h"
#include "agent/linux/held_signals.h"
#include "agent/linux/libc.h"
#include "agent/linux/spare_stack.h"
#include "agent/linux/threads.h"
#include "library/control.h"
#include "library/hooks.h"
#include "platform/clock.h"
#include "platform/helper_thread.h"
#include "platform/known_runtimes.h"
#include "platform/session_memory.h"
#include "platform/text_buffer.h"
#include "recorder/instance.h"

namespace strobo::agent {
namespace {

// Written while the process has one thread, except by yield_to_sandbox; a late reader makes one more system call.
std::atomic<uint32_t> own_pid{0};
std::atomic<bool> sandboxed{false};
bool for_control = false;

constinit platform::HelperThread helper_thread;

// A copy, since servers write their status over their arguments.
std::string_view keep_command(char** arguments) {
  static std::array<char, 1024> kept;
  size_t size = 0;
  for (; *arguments != nullptr && size < kept.size(); ++arguments) {
    size += platform::TextBuffer(std::span(kept).subspan(size)).add(*arguments).view().size() + 1;
  }
  return {kept.data(), size};
}

void restart_in_child() {
  if (is_sandboxed()) return;
  const int64_t began = platform::now();
  SignalMask mask = platform::change_signal_mask(SIG_SETMASK, ~SignalMask{0});
  with_room([&] {
    own_pid.store(platform::process_id());
    forget_held_signals();
    take_over_actions_in_child();
    recorder::restart_after_fork(this_thread.recorded);
    mask = begin_only_thread(mask, began);
  });
  platform::change_signal_mask(SIG_SETMASK, mask);
}

// The loader runs this before every other library's constructor, the C library's included: `environ` is not yet set.
__attribute__((constructor)) void start(int /*count*/, char** arguments, char** environment) {
  const int64_t began = platform::now();
  const int error = errno;
  libc();
  const std::string_view address = adopt_environment(environment);
  void* memory = platform::attach_session_memory(address, sizeof(recorder::SharedSession));
  const auto prepare = [](void* session) {
    return recorder::prepare(recorder::Host::kAgent, static_cast<recorder::SharedSession*>(session), helper_thread);
  };
  for_control = has_variable(environment, library::kControlVariable);
  if (((memory != nullptr && prepare(memory)) || (for_control && prepare(nullptr))) && prepare_threads() &&
      pthread_atfork(recorder::expect_process, nullptr, restart_in_child) == 0) {
    const SignalMask mask = platform::change_signal_mask(SIG_SETMASK, ~SignalMask{0});
    take_over_actions();
    own_pid.store(platform::process_id());
    platform::recognise_runtimes(arguments, environment);
    if (for_control) serve_library();
    recorder::start(keep_command(arguments));
    library::install_hooks(recorder::kSessionSink);
    platform::change_signal_mask(SIG_SETMASK, begin_only_thread(mask, began));
  }
  errno = error;
}

__attribute__((destructor)) void finish() {
  if (!is_in_charge()) return;
  with_room(recorder::before_exit);
  with_room(library::control_before_exit);
}

}  // namespace

bool is_in_charge() {
  const uint32_t pid = own_pid.load(std::memory_order_relaxed);
  return pid != 0 && !is_sandboxed() && pid == platform::process_id();
}

void yield_to_sandbox() {
  if (is_in_charge()) {
    if (library::is_listening()) library::control_close();
    const platform::BlockAllSignals blocked;
    recorder::stop();
  }
  sandboxed.store(true);
}

size_t own_thread_count() {
  const platform::ThreadId helper = helper_thread.id();
  return recorder::core->own_threads.most_listed() + (helper != 0 && platform::cpu_time(helper) ? 1 : 0);
}

bool is_for_control() { return for_control; }

bool is_sandboxed() { return sandboxed.load(std::memory_order_relaxed); }

STROBO_INTERPOSE(void, _exit, int status) {
  finish();
  libc()._exit(status);
}

STROBO_INTERPOSE(void, _Exit, int status) { strobo__exit(status); }

}  // namespace strobo::agent
