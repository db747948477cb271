// The rest of what an inspector can tell comes from suspension.h here.
#include "platform/thread_inspector.h"

#include <libproc.h>
#include <unistd.h>

#include "platform/macos/own_threads.h"

namespace strobo::platform {
namespace {

std::optional<proc_taskinfo> ask_process() {
  proc_taskinfo answer{};
  const bool is_answered = proc_pidinfo(getpid(), PROC_PIDTASKINFO, 0, &answer, sizeof answer) == sizeof answer;
  return is_answered ? std::optional(answer) : std::nullopt;
}

bool has_main_thread_ended() { return !status_of(main_thread_id()); }

}  // namespace

// NOLINTBEGIN(readability-convert-member-functions-to-static): the interface is shared.
bool ThreadInspector::open(bool /*has_descriptors*/) { return true; }

std::optional<bool> ThreadInspector::accepts_interrupts(ThreadId /*thread*/) { return true; }
std::optional<uint64_t> ThreadInspector::voluntary_switches(ThreadId /*thread*/) { return std::nullopt; }
Observation ThreadInspector::observe(ThreadId /*thread*/) { return {}; }

std::optional<ThreadName> ThreadInspector::name(ThreadId thread) {
  const std::optional<ThreadStatus> status = status_of(thread);
  return status ? std::optional(status->name) : std::nullopt;
}

uint64_t ThreadInspector::resident_bytes() { return ask_process().value_or(proc_taskinfo{}).pti_resident_size; }

// The main thread counts after its end too. While it is ending it may count twice, which ends no process.
size_t ThreadInspector::count() const {
  const std::optional<proc_taskinfo> process = ask_process();
  const size_t living = process ? process->pti_threadnum : ThreadPorts().all().size();
  return living + (has_main_thread_ended() ? 1 : 0);
}

std::span<ThreadId> ThreadInspector::list(std::span<ThreadId> threads) {
  size_t count = 0;
  const ThreadPorts ports;
  for (const thread_act_t port : ports.all()) {
    const ThreadId id = programs_thread(port) != nullptr ? id_of(port) : 0;
    if (id != 0 && count < threads.size()) threads[count++] = id;
  }
  return threads.first(count);
}

// A process whose last thread ends has the status 0.
std::optional<int> ThreadInspector::main_thread_exit_status() {
  return has_main_thread_ended() ? std::optional(0) : std::nullopt;
}
// NOLINTEND(readability-convert-member-functions-to-static)

}  // namespace strobo::platform
