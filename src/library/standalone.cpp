// The library as its own host, in a process with no agent.
#include <optional>

#include "library/host.h"
#include "library/registration.h"
#include "platform/interrupts.h"
#include "platform/known_runtimes.h"
#include "platform/library_thread.h"
#include "platform/own_handler.h"

namespace strobo::library::host {
namespace {

constinit platform::LibraryThread helper_thread("strobo:helper");
bool has_signal = false;  // Under the library's lock.

}  // namespace

bool start_recorder() {
  if (!recorder::prepare(recorder::Host::kLibrary, nullptr, helper_thread)) return false;
  platform::recognise_runtimes(nullptr, nullptr);
  recorder::start({});
  return watch_thread_ends();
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

recorder::Thread* own_thread() { return registered_thread({}); }

void after_fork() { register_after_fork(); }

}  // namespace strobo::library::host
