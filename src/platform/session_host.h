// The side of `strobo record` of the memory that it shares with the profiled processes (session_memory.h).
#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "platform/handle.h"

namespace strobo::platform {

class SessionHost {
 public:
  // Throws if there is no memory to be had.
  explicit SessionHost(size_t size);
  ~SessionHost();

  // Zeroed. It stays mapped until this process ends, since the system writes to its Lifeline then.
  void* memory() const;
  const std::string& address() const;

  // Answers the processes that cannot reach the memory by themselves. It never waits.
  void serve();

  // Readable when serve() has something to do.
  Handle wake_handle() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace strobo::platform
