// The agent's helper thread. SIGNAL-SAFE.
#pragma once

#include <atomic>
#include <cstdint>

#include "platform/own_thread.h"

namespace strobo::platform {

// The C library does not know of this thread, so a single-threaded program keeps its lock-free malloc and its right
// to fork in a signal handler, and ends when its own last thread does. In return the thread has no thread-local
// storage, and may run only SIGNAL-SAFE code. It takes no signals, and shares no descriptors with the program.
// A process has one at most.
class HelperThread final : public OwnThread {
 public:
  bool start(Main main, void* argument) override;
  void join() override;
  void forget() override { id_ = 0; }
  // For any thread. It is 0 while there is none.
  ThreadId id() const { return __atomic_load_n(&id_, __ATOMIC_RELAXED); }

 private:
  static void run(HelperThread* self);

  Main main_ = nullptr;
  void* argument_ = nullptr;
  ThreadId id_ = 0;                 // Written by the system before the thread runs.
  std::atomic<uint32_t> alive_{0};  // Cleared by the system once the thread has left its stack.
};

}  // namespace strobo::platform
