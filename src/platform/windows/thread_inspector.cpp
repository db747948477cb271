// The rest of what an inspector can tell comes from suspension.h here.
#include "platform/thread_inspector.h"

#include <atomic>

#include "platform/clock.h"
#include "platform/windows/own_threads.h"
// After windows.h.
#include <psapi.h>

namespace strobo::platform {
namespace {

// The last count, which holds while no thread has come or gone. Any inspector writes them; a mixture is one stale
// count.
std::atomic<uint64_t> counted_at_change{UINT64_MAX};
std::atomic<int64_t> counted_at{0};
std::atomic<size_t> last_count{0};

}  // namespace

// NOLINTBEGIN(readability-convert-member-functions-to-static): the interface is shared.
bool ThreadInspector::open(bool /*has_descriptors*/) { return true; }

Observation ThreadInspector::observe(ThreadId /*thread*/) { return {}; }
std::optional<uint64_t> ThreadInspector::voluntary_switches(ThreadId /*thread*/) { return std::nullopt; }
std::optional<bool> ThreadInspector::accepts_interrupts(ThreadId /*thread*/) { return true; }

std::optional<ThreadName> ThreadInspector::name(ThreadId thread) {
  const OwnedHandle handle = open_own_thread(thread, 0);
  return handle ? std::optional(name_of(handle.get())) : std::nullopt;
}

uint64_t ThreadInspector::resident_bytes() {
  PROCESS_MEMORY_COUNTERS counters{};
  K32GetProcessMemoryInfo(GetCurrentProcess(), &counters, sizeof counters);
  return counters.WorkingSetSize;
}

// The main thread counts after its end too. A thread is listed for a moment after it has said that it ends, and says
// nothing if it is terminated.
size_t ThreadInspector::count() const {
  const uint64_t changes = thread_changes();
  if (counted_at_change.exchange(changes) == changes && now() - counted_at.load() < 250 * kMillisecond)
    return last_count.load();
  size_t count = 1;
  for_each_thread(
      [](HANDLE, ThreadId id, void* total) { *static_cast<size_t*>(total) += id != main_thread_id() ? 1 : 0; }, &count);
  last_count.store(count);
  counted_at.store(now());
  return count;
}

std::span<ThreadId> ThreadInspector::list(std::span<ThreadId> threads) {
  std::span<ThreadId> room = threads;
  for_each_thread(
      [](HANDLE, ThreadId id, void* context) {
        auto& left = *static_cast<std::span<ThreadId>*>(context);
        if (left.empty()) return;
        left[0] = id;
        left = left.subspan(1);
      },
      &room);
  return threads.first(threads.size() - room.size());
}

// Whoever asks may end the process by the next count, so that must be a fresh one.
std::optional<int> ThreadInspector::main_thread_exit_status() {
  const OwnedHandle main = open_own_thread(main_thread_id(), SYNCHRONIZE);
  DWORD code = 0;
  if (!main || WaitForSingleObject(main.get(), 0) != WAIT_OBJECT_0 || GetExitCodeThread(main.get(), &code) == 0)
    return std::nullopt;
  counted_at.store(0);
  return static_cast<int>(code);
}
// NOLINTEND(readability-convert-member-functions-to-static)

}  // namespace strobo::platform
