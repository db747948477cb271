// The profiled process's side of the memory that it shares with `strobo record` (session_host.h). SIGNAL-SAFE.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace strobo::platform {

// The environment variable that holds the address.
constexpr std::string_view kSessionVariable = "STROBO_SESSION";

// Null if the host is gone or out of reach. It opens a descriptor for a moment, so call it before the program runs.
void* attach_session_memory(std::string_view address, size_t size);

// A word in that memory, which the system marks when the host dies, however it dies.
class Lifeline {
 public:
  // For the host's main thread.
  void hold();
  bool broken() const;

 private:
  std::atomic<uint32_t> word_{0};
};

}  // namespace strobo::platform
