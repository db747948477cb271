// What the library needs from whoever owns the recorder: the agent if there is one, or else standalone.cpp.
#pragma once

#include "recorder/recorder.h"

namespace strobo::library::host {

// These three are called under the library's lock.
bool start_recorder();           // Until it has succeeded.
bool choose_signal(int signal);  // False if it is too late for another.
bool take_signal();              // Whenever sampling starts.

// Registers the calling thread if need be. Null if that is not possible, or the thread is ending.
recorder::Thread* own_thread();

// In the child.
void after_fork();

}  // namespace strobo::library::host
