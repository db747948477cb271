// The agent's start, its new start in a forked child, the process's end, and the agent as the host of the library.
#include "agent/macos/agent.h"

#include <pthread.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <utility>

#include "dialect.h"
#include "library/control.h"
#include "library/environment.h"
#include "library/hooks.h"
#include "library/host.h"
#include "library/registration.h"
#include "library/table.h"
#include "platform/hosting.h"
#include "platform/known_runtimes.h"
#include "platform/library_thread.h"
#include "platform/macos/own_threads.h"

namespace strobo::agent {
namespace {

constinit platform::LibraryThread helper_thread("strobo:helper");

// Written while the process has one thread of the program's. The release of the last orders the recorder's start.
bool has_tried = false;
bool for_control = false;
std::atomic<uint32_t> started_in{0};

std::atomic<uint32_t> finished_in{0};  // Whichever thread ends the process sets it.

// The helper ends a process whose own threads have all ended, and cannot wait for itself.
void finish() {
  if (!is_in_charge() || finished_in.exchange(started_in.load()) == started_in.load()) return;
  if (platform::own_thread_id() != helper_thread.id()) recorder::before_exit();
}

void restart_in_child() {
  const platform::Undisturbed undisturbed;
  library::register_after_fork();
  started_in.store(platform::process_id());
}

bool prepare_for(void* session) {
  return recorder::prepare(recorder::Host::kAgent, static_cast<recorder::SharedSession*>(session), helper_thread);
}

void* find_session() {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): a literal.
  const char* address = platform::trusted_variable(platform::kSessionVariable.data());
  return address != nullptr ? platform::attach_session_memory(address, sizeof(recorder::SharedSession)) : nullptr;
}

// dyld runs this after libSystem's initialiser, and before those of the program and its libraries.
[[gnu::constructor]] void start() {
  if (std::exchange(has_tried, true)) return;
  const int64_t began = platform::now();
  const platform::Uncancelled keeps_errno;
  for_control = platform::trusted_variable(library::kControlVariable) != nullptr;
  void* session = find_session();
  if (!(session != nullptr && prepare_for(session)) && !(for_control && prepare_for(nullptr))) return;
  if (!library::watch_thread_ends() || pthread_atfork(recorder::expect_process, nullptr, restart_in_child) != 0) return;

  remember_environment();
  platform::recognise_runtimes(*_NSGetArgv(), nullptr);
  static constinit std::array<char, 1024> command{};
  recorder::start(platform::read_command(command));
  library::registered_thread({.held_since = began});
  library::install_hooks(recorder::kSessionSink);
  started_in.store(platform::process_id());

  platform::on_thread_start([] {
    if (is_in_charge()) library::registered_thread({.is_new = true});
  });
  platform::at_exit(finish);
  if (for_control) library::listen_from_environment();
}

__attribute__((noreturn)) void exit_at_once(int status) {
  finish();
  if (is_in_charge()) library::control_before_exit();
  _exit(status);
}
STROBO_INTERPOSE(_exit, exit_at_once);

}  // namespace

bool is_in_charge() { return started_in.load() == platform::process_id(); }

bool follows_children() { return started_in.load() != 0 && (for_control || recorder::is_recording()); }

}  // namespace strobo::agent

namespace strobo::library::host {

bool start_recorder() { return agent::is_in_charge(); }
recorder::Thread* own_thread() { return registered_thread({}); }
bool choose_signal(int /*signal*/) { return true; }
bool take_signal() { return true; }

// The agent's own handler has come first.
void after_fork() {}

}  // namespace strobo::library::host

// A library that was inserted before the agent may ask before the agent has had its turn.
extern "C" STROBO_API const strobo::library::Table* strobo_agent_table(size_t size) {
  strobo::agent::start();
  return strobo::agent::is_in_charge() ? strobo::library::own_table(size) : nullptr;
}
