// The agent's start and the process's end, and the agent as the host of the library.
#include <array>
#include <atomic>
#include <utility>

#include "agent/windows/children.h"
#include "library/control.h"
#include "library/environment.h"
#include "library/hooks.h"
#include "library/host.h"
#include "library/process.h"
#include "library/registration.h"
#include "library/table.h"
#include "platform/hosting.h"
#include "platform/library_thread.h"
#include "platform/windows/loader.h"
#include "platform/windows/own_threads.h"
#include "recorder/output.h"
#include "recorder/shared_session.h"

namespace strobo::agent {
namespace {

constinit platform::LibraryThread helper_thread("strobo:helper");

// The main thread writes these before the program's entry point. The release of the second orders the recorder's start.
bool has_tried = false;
std::atomic<bool> is_in_charge{false};

bool prepare(bool for_control) {
  const char* address = platform::trusted_variable(
      platform::kSessionVariable.data());  // NOLINT(bugprone-suspicious-stringview-data-usage): a literal.
  void* memory =
      address != nullptr ? platform::attach_session_memory(address, sizeof(recorder::SharedSession)) : nullptr;
  const auto prepare_for = [](void* session) {
    return recorder::prepare(recorder::Host::kAgent, static_cast<recorder::SharedSession*>(session), helper_thread);
  };
  return (memory != nullptr && prepare_for(memory)) || (for_control && prepare_for(nullptr));
}

void start() {
  if (std::exchange(has_tried, true)) return;
  const int64_t began = platform::now();
  const platform::Uncancelled keeps_last_error;
  const bool for_control = platform::trusted_variable(library::kControlVariable) != nullptr;
  if (!prepare(for_control)) return;

  static constinit std::array<char, 1024> command{};
  recorder::start(platform::read_command(command));
  library::watch_thread_ends();
  library::registered_thread({.held_since = began});
  is_in_charge.store(true, std::memory_order_release);

  platform::on_thread_start([] { library::registered_thread({.is_new = true}); });
  platform::at_exit(recorder::before_exit);
  library::install_hooks(recorder::kSessionSink);
  follow_children();
  if (for_control) library::listen_from_environment();
}

// The loader's lock is held here, and the helper could not start.
STROBO_AT_LOAD(load) { platform::after_process_start(start); }

}  // namespace
}  // namespace strobo::agent

namespace strobo::library::host {

bool start_recorder() { return agent::is_in_charge.load(std::memory_order_acquire); }
bool choose_signal(int /*signal*/) { return true; }
bool take_signal() { return true; }
recorder::Thread* own_thread() { return registered_thread({}); }
void after_fork() {}

}  // namespace strobo::library::host

// The program's own copy of the library may ask before the agent has had its turn.
extern "C" __declspec(dllexport) const strobo::library::Table* strobo_agent_table(size_t size) {
  if (!strobo::platform::holds_loader_lock()) strobo::agent::start();
  return strobo::agent::is_in_charge.load() ? strobo::library::own_table(size) : nullptr;
}
