// A thread of Strobo's own inside the profiled process. It takes none of the program's signals. SIGNAL-SAFE.
#pragma once

#include "platform/threads.h"

namespace strobo::platform {

class OwnThread {
 public:
  // `has_descriptors` is false where the system cannot give a thread descriptors of its own: it must then open nothing.
  using Main = void (*)(void* argument, bool has_descriptors);

  virtual bool start(Main main, void* argument) = 0;

  // Returns once `main` has returned, or at once if it never began. The thread's descriptors close with it.
  virtual void join() = 0;

  // In a forked child, where it is gone.
  virtual void forget() = 0;

 protected:
  ~OwnThread() = default;
};

// For such a thread, when it is the last one left.
[[noreturn]] void end_process(int status);

}  // namespace strobo::platform
