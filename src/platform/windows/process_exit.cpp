// A DLL's own exit handlers run only after ExitProcess has ended all other threads. So Strobo's run just before it.
#include <array>
#include <atomic>

#include "platform/hosting.h"
#include "platform/library_thread.h"
#include "platform/redirection.h"
#include "platform/thread_inspector.h"
#include "platform/windows/loader.h"
#include "platform/windows/nt.h"
#include "platform/windows/own_threads.h"

namespace strobo::platform {
namespace {

// Any thread adds one, and any takes it.
constinit std::array<std::atomic<void (*)()>, 8> exit_functions{};
std::atomic<UINT> code_given{1};
void* next_exit = nullptr;  // Written before the hook can be called.

void WINAPI exit_hook(UINT code) {
  code_given.store(code);
  for (size_t index = exit_functions.size(); index-- > 0 && RtlDllShutdownInProgress() == 0;) {
    if (const auto function = exit_functions[index].exchange(nullptr)) function();
  }
  if (RtlDllShutdownInProgress() == 0) {
    end_suspensions();
    await_ending_threads();
  }
  reinterpret_cast<decltype(&ExitProcess)>(next_exit)(code);
}

}  // namespace

void watch_exit() {
  const Redirection exit{"ExitProcess", reinterpret_cast<void*>(exit_hook), &next_exit};
  redirect({&exit, 1});
}

bool at_exit(void (*function)()) {
  watch_exit();
  for (auto& place : exit_functions) {
    if (void (*none)() = nullptr; place.compare_exchange_strong(none, function)) return true;
  }
  return false;
}

UINT exit_code() { return code_given.load(); }

uint32_t process_life() { return process_id() + RtlDllShutdownInProgress(); }

// The helper cannot wait for itself.
void end_process(int status) {
  for (auto& place : exit_functions) place.store(nullptr);
  ExitProcess(status);
}

// With the main thread's exit code, since that of the last one is not known.
void exit_as_last_thread() {
  const UINT code = ThreadInspector().main_thread_exit_status().value_or(0);
  if (next_exit != nullptr) exit_hook(code);
  ExitProcess(code);
}

}  // namespace strobo::platform
