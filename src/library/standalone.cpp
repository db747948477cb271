// The library as its own host, in a process with no agent.
#include <optional>

#include "library/host.h"
#include "platform/compiler.h"
#include "platform/hosting.h"
#include "platform/interrupts.h"
#include "platform/known_runtimes.h"
#include "platform/library_thread.h"
#include "platform/own_handler.h"

namespace strobo::library::host {
namespace {

constinit platform::LibraryThread helper_thread("strobo:helper");
bool has_signal = false;  // Under the library's lock.

struct Registration {
  recorder::Thread* thread = nullptr;
  bool is_barred = false;  // It has ended; or it is registering, and `malloc` may annotate.
  platform::StackBounds stack;
};
STROBO_THREAD_LOCAL platform::PerThread<Registration> own;

void begin() {
  const platform::Undisturbed undisturbed;
  const platform::InterruptsHeld held;
  own->thread = recorder::begin_thread({.stack = own->stack, .blocks_interrupts = held.by_program_too()});
}

void end() {
  const platform::Undisturbed undisturbed;
  const platform::InterruptsHeld held;
  if (own->thread != nullptr) recorder::end_thread(*own->thread);
  *own = {.is_barred = true};
}

}  // namespace

bool start_recorder() {
  if (!recorder::prepare(recorder::Host::kLibrary, nullptr, helper_thread)) return false;
  platform::recognise_runtimes(nullptr, nullptr);
  recorder::start({});
  return platform::on_thread_end(end);
}

bool choose_signal(int signal) {
  if (!has_signal) platform::choose_interrupt_signal(signal);
  return signal == platform::interrupt_signal();
}

bool take_signal() {
  has_signal = platform::install_interrupt_handler(recorder::on_interrupt);
  if (has_signal) platform::follow_ignored_signals();
  return has_signal;
}

recorder::Thread* own_thread() {
  if (own->thread != nullptr || own->is_barred) return own->thread;
  own->is_barred = true;
  own->stack = platform::own_stack();
  platform::watch_own_end();
  begin();
  own->is_barred = false;
  return own->thread;
}

void after_fork() {
  {
    const platform::InterruptsHeld held;
    recorder::restart_after_fork(own->thread);
  }
  if (own->thread != nullptr) begin();
}

}  // namespace strobo::library::host
