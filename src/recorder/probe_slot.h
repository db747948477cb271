// Where a thread's handler leaves one stack for a Probe. SIGNAL-SAFE.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

#include "platform/interrupts.h"
#include "platform/threads.h"
#include "unwind/walker.h"

namespace strobo::recorder {

constexpr size_t kProbes = platform::UserClocks::kSpareClocks;
constexpr platform::Cookie kFirstProbeCookie = 1 << 16;

// Zeroed memory is an idle one. The handler has the other fields while `state` is kAnswering, and otherwise the probe
// does; every change of `state` is ordered. Its memory is never unmapped.
struct ProbeSlot {
  // Any other value is the id of the thread whose stack is wanted.
  static constexpr uint32_t kIdle = 0, kAnswering = ~0U, kAnswered = ~1U;
  std::atomic<uint32_t> state;

  platform::StackBounds stack;  // For the handler to run on.
  std::optional<unwind::Walker> walker;
  unwind::Walk walk;

  bool begin_answer(platform::ThreadId own_id) {
    auto wanted = static_cast<uint32_t>(own_id);
    return state.compare_exchange_strong(wanted, kAnswering);
  }

  // After a bad walk, the next interrupt tries again.
  void end_answer(platform::ThreadId own_id, bool is_good) {
    state.store(is_good ? kAnswered : static_cast<uint32_t>(own_id));
    platform::wake_all(state);
  }
};

}  // namespace strobo::recorder
