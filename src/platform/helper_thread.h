// A thread of Strobo's own inside the profiled process. SIGNAL-SAFE.
#pragma once

#include <atomic>
#include <cstdint>

#include "platform/threads.h"

namespace strobo::platform {

// The C library does not know of this thread, so a single-threaded program keeps its lock-free malloc and its right
// to fork in a signal handler, and ends when its own last thread does. In return the thread has no thread-local
// storage, and may run only SIGNAL-SAFE code. It takes no signals, and shares no descriptors with the program.
// A process has one at most.
class HelperThread {
 public:
  // `has_descriptors` is false where the system cannot give a thread descriptors of its own: it must then open nothing.
  using Main = void (*)(void* argument, bool has_descriptors);

  bool start(Main main, void* argument);

  // Returns once `main` has returned and the system no longer counts the thread. Its descriptors close with it.
  void join();

  ThreadId id() const { return id_; }

  // From the thread itself, when it is the last one left.
  [[noreturn]] static void end_process(int status);

 private:
  static void run(HelperThread* self);

  Main main_ = nullptr;
  void* argument_ = nullptr;
  ThreadId id_ = 0;                 // Written by the system before the thread runs.
  std::atomic<uint32_t> alive_{0};  // Cleared by the system once the thread has left its stack.
};

}  // namespace strobo::platform
