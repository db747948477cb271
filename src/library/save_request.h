// The one requested save that a profiler may have pending. SIGNAL-SAFE.
#pragma once

#include <strobo/strobo.h>

#include <array>
#include <atomic>
#include <cstdint>

#include "library/error.h"

namespace strobo::library {

// Whoever changes the state to kFilling has the other fields, and the keeper has them while it is kPending.
class SaveRequest {
 public:
  struct Details {
    int64_t since = 0;
    int64_t due = 0;
    strobo_done done = nullptr;
    void* context = nullptr;
    std::array<char, 2 * platform::kMaxPathSize> path{};
  };

  // For any thread or handler. `gap` is the least time since the last one that was taken.
  strobo_status make(const strobo_save_request& request, int64_t now, int64_t gap, Error error);

  // For the keeper.
  void open();
  const Details* pending() const { return state_.load() == State::kPending ? &details_ : nullptr; }
  void finish() { state_.store(State::kIdle); }
  bool close();  // False while there is one, or one is being made.

  void forget() { state_.store(State::kClosed); }

 private:
  enum class State : uint8_t { kClosed, kIdle, kFilling, kPending };

  std::atomic<State> state_{State::kClosed};
  int64_t last_made_at_ = 0;
  Details details_;
};

}  // namespace strobo::library
