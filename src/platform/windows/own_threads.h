// Handles to this process's threads, and word of their starts and ends.
#pragma once

#include <cstdint>
#include <optional>

#include "platform/threads.h"
#include "platform/windows/system.h"

namespace strobo::platform {

// None if the id is by now that of another process's thread.
OwnedHandle open_own_thread(ThreadId thread, DWORD rights);

// Nothing if it has ended.
std::optional<int64_t> cpu_time_of(HANDLE thread);

// One that has no description goes by the program's name, as on Linux.
ThreadName name_of(HANDLE thread);

// Calls visit(handle, id) for each that has not ended.
void for_each_thread(void (*visit)(HANDLE thread, ThreadId id, void* context), void* context);

// Goes up when a thread starts or ends in the usual way.
uint64_t thread_changes();

// It takes one function, once. Each new thread of the program's calls it, and holds the loader's lock meanwhile.
void on_thread_start(void (*at_start)());

// Whether the calling thread is one of Strobo's.
bool is_library_thread();

// For ExitProcess. It waits briefly for those of Strobo's that are ending, and holds back the rest.
void await_ending_threads();

}  // namespace strobo::platform
