// The loader calls each module's TLS callbacks when a thread starts or ends, be it a DLL or the program.
#include <atomic>

#include "platform/compiler.h"
#include "platform/hosting.h"
#include "platform/windows/own_threads.h"

namespace strobo::platform {
namespace {

using Function = void (*)();

// Each is written once, before it is needed.
std::atomic<Function> thread_starts{nullptr}, thread_ends{nullptr};
std::atomic<uint64_t> changes{0};

struct OwnEnd {
  bool is_watched = false;
  Function also = nullptr;
};
STROBO_THREAD_LOCAL PerThread<OwnEnd> own_end;

void NTAPI on_thread_event(void* /*module*/, DWORD reason, void* /*unused*/) {
  if (reason != DLL_THREAD_ATTACH && reason != DLL_THREAD_DETACH) return;
  changes.fetch_add(1);
  if (reason == DLL_THREAD_DETACH) {
    if (own_end->also != nullptr) own_end->also();
    if (own_end->is_watched) thread_ends.load()();
  } else if (const Function at_start = thread_starts.load(); at_start != nullptr && !is_library_thread()) {
    at_start();
  }
}

}  // namespace

// The linker sorts these by name, so this one follows the destructors of thread-local data.
#ifdef _MSC_VER
#pragma section(".CRT$XLS", read)
#pragma comment(linker, "/include:_tls_used")
#pragma comment(linker, "/include:strobo_thread_callback")
extern "C" __declspec(allocate(".CRT$XLS")) const PIMAGE_TLS_CALLBACK strobo_thread_callback = on_thread_event;
#else
extern "C" [[gnu::section(".CRT$XLS"), gnu::used]] const PIMAGE_TLS_CALLBACK strobo_thread_callback = on_thread_event;
#endif

uint64_t thread_changes() { return changes.load(); }

void on_thread_start(void (*at_start)()) { thread_starts.store(at_start); }

bool on_thread_end(void (*at_end)()) {
  thread_ends.store(at_end);
  return true;
}

bool watch_own_end() { return own_end->is_watched = true; }

bool at_own_thread_end(void (*at_end)()) {
  own_end->also = at_end;
  return true;
}

}  // namespace strobo::platform
