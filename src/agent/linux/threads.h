// Brings each thread to the recorder before the program's own code runs on it, and takes it away afterwards.
// Only id_of is SIGNAL-SAFE.
#pragma once

#include <pthread.h>

#include <cstdint>

#include "agent/linux/agent.h"

namespace strobo::agent {

// Once, on the main thread.
bool prepare_threads();

// For the thread of a new or forked process, which had `mask` and has blocked every signal since `held_since`. Returns
// the mask to set.
SignalMask begin_only_thread(SignalMask mask, int64_t held_since);

// For a thread that the C library has made, before it runs the program's code.
void begin_library_thread();

// 0 if the thread has ended.
platform::ThreadId id_of(pthread_t thread);

// For a copy of libstrobo in the program. The second begins the calling thread if need be, and gives null if it cannot.
void serve_library();
recorder::Thread* own_recorded_thread();

}  // namespace strobo::agent
