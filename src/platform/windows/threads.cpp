#include "platform/threads.h"

#include <array>
#include <atomic>
#include <string_view>

#include "platform/modules.h"
#include "platform/text_buffer.h"
#include "platform/windows/nt.h"
#include "platform/windows/own_threads.h"
#include "platform/windows/processes.h"
#include "platform/windows/wide_text.h"

namespace strobo::platform {

ThreadId own_thread_id() { return static_cast<ThreadId>(GetCurrentThreadId()); }
uint32_t process_id() { return GetCurrentProcessId(); }
uint32_t parent_process_id() { return parent_of(process_id()); }

OwnedHandle open_own_thread(ThreadId thread, DWORD rights) {
  OwnedHandle handle(OpenThread(rights | THREAD_QUERY_LIMITED_INFORMATION, FALSE, static_cast<DWORD>(thread)));
  return handle && GetProcessIdOfThread(handle.get()) == process_id() ? std::move(handle) : OwnedHandle();
}

// Toolhelp would list the threads of every process.
void for_each_thread(void (*visit)(HANDLE thread, ThreadId id, void* context), void* context) {
  OwnedHandle thread;
  for (HANDLE next = nullptr;
       NtGetNextThread(GetCurrentProcess(), thread.get(), THREAD_QUERY_LIMITED_INFORMATION, 0, 0, &next) >= 0;) {
    thread = OwnedHandle(next);
    nt::ThreadBasics basics{};
    if (nt::ask(next, basics) && basics.exit_status == static_cast<LONG>(STILL_ACTIVE)) {
      visit(next, static_cast<ThreadId>(basics.thread), context);
    }
  }
}

// The oldest that lives when it is first asked for. Its handle stays open, so that no other gets its id.
ThreadId main_thread_id() {
  static std::atomic<ThreadId> known{0};
  if (known.load() != 0) return known.load();
  struct Oldest {
    int64_t created = INT64_MAX;
    ThreadId id = own_thread_id();
  } oldest;
  for_each_thread(
      [](HANDLE thread, ThreadId id, void* context) {
        auto& found = *static_cast<Oldest*>(context);
        if (nt::ThreadTimes times{}; nt::ask(thread, times) && times.created < found.created)
          found = {times.created, id};
      },
      &oldest);
  if (ThreadId none = 0; known.compare_exchange_strong(none, oldest.id)) open_own_thread(oldest.id, 0).release();
  return known.load();
}

ThreadName name_of(HANDLE thread) {
  struct {
    nt::Text text;
    std::array<wchar_t, 256> room;
  } answer{};
  ThreadName name;
  if (NtQueryInformationThread(thread, nt::kThreadName, &answer, sizeof answer, nullptr) >= 0 &&
      answer.text.size != 0) {
    narrow({answer.text.letters, answer.text.size / sizeof(wchar_t)}, name.text);
  } else {
    std::string_view program = file_name_of(executable_path());
    if (program.ends_with(".exe")) program.remove_suffix(4);
    TextBuffer(name.text).add(program);
  }
  return name;
}

ThreadName own_thread_name() { return name_of(GetCurrentThread()); }

uint64_t own_voluntary_switches() { return 0; }

// Exceptions need the stack that Windows knows of, so the call is left out sooner than moved.
void call_with_room(StackBounds /*own*/, StackBounds /*spare*/, void (*function)(void*), void* argument) {
  constexpr uint64_t kRoom = 48 << 10;
  ULONG_PTR low = 0, high = 0;
  GetCurrentThreadStackLimits(&low, &high);
  if (StackBounds{low + kRoom, high}.contains(reinterpret_cast<uint64_t>(&low))) function(argument);
}

}  // namespace strobo::platform
