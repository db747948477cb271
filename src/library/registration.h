// Keeps each thread's slot in the recorder, for a host that hears of the threads' ends from platform/hosting.h.
#pragma once

#include "recorder/recorder.h"

namespace strobo::library {

// Once, when the recorder has started.
bool watch_thread_ends();

// As host::own_thread. The stack and the mask of `beginning` are filled in here.
recorder::Thread* registered_thread(const recorder::Beginning& beginning);

// In a forked child: starts the recorder again, with the calling thread.
void register_after_fork();

}  // namespace strobo::library
