// Brings each thread to the recorder before the program's own code runs on it, and takes it away afterwards.
// Only the last two functions are SIGNAL-SAFE.
#pragma once

#include <pthread.h>

#include <cstdint>

#include "agent/linux/agent.h"

namespace strobo::agent {

// Once, on the main thread.
bool prepare_threads();

// For the thread of a new or forked process. It has blocked every signal since `held_since`, and gets `mask` back.
void begin_only_thread(SignalMask mask, int64_t held_since);

// Whether a thread has been created that has not yet come to the recorder.
bool threads_are_starting();

// 0 if the thread has ended.
platform::ThreadId id_of(pthread_t thread);

}  // namespace strobo::agent
