// The library's threads, which the helper must tell from the program's. SIGNAL-SAFE.
#pragma once

#include <array>
#include <atomic>

#include "platform/mutex.h"
#include "platform/threads.h"

namespace strobo::recorder {

// Zeroed memory is an empty list. Each thread enters and leaves by itself. One that is not listed counts as the
// program's, which only delays the verdict below.
class OwnThreads {
 public:
  using Ids = std::array<platform::ThreadId, 64>;

  void enter() { replace(0, platform::own_thread_id()); }
  void leave() { replace(platform::own_thread_id(), 0); }

  // With zeros in the free places.
  Ids ids() const {
    Ids copy{};
    for (size_t index = 0; index < copy.size(); ++index) copy[index] = ids_[index].load();
    return copy;
  }

  // Set by the helper when all the program's threads have ended. Whichever of these clears it must end the process.
  std::atomic<bool> are_alone;
  platform::Doorbell doorbell;

 private:
  void replace(platform::ThreadId old_id, platform::ThreadId new_id) {
    for (std::atomic<platform::ThreadId>& place : ids_) {
      if (platform::ThreadId expected = old_id; place.compare_exchange_strong(expected, new_id)) return;
    }
  }

  std::array<std::atomic<platform::ThreadId>, std::tuple_size_v<Ids>> ids_;
};

}  // namespace strobo::recorder
