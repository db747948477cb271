// Where a thread's handler leaves one stack for a Probe. SIGNAL-SAFE.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

#include "platform/interrupts.h"
#include "platform/memory.h"
#include "platform/threads.h"
#include "unwind/walker.h"

namespace strobo::recorder {

constexpr size_t kProbes = platform::UserClocks::kSpareClocks;
constexpr platform::Cookie kFirstProbeCookie = 1 << 16;

struct ProbedStack {
  std::span<const uint64_t> frames;  // As in unwind::Walk. None if the system would not show them.
  bool reaches_root = false;

  static ProbedStack of(const unwind::Walk& walk) { return {walk.frames, walk.end == unwind::WalkEnd::kRoot}; }
};

// Zeroed memory is an idle one. The handler has the other fields while `state` is kAnswering, and otherwise the probe
// does; every change of `state` is ordered. Its memory is never unmapped.
struct ProbeSlot {
  // Any other value is the id of the thread whose stack is wanted.
  static constexpr uint32_t kIdle = 0, kAnswering = ~0U, kAnswered = ~1U;
  std::atomic<uint32_t> state;

  platform::StackBounds stack;  // For the handler to run on.
  std::optional<unwind::Walker> walker;
  unwind::Walk walk;

  // False with no memory.
  bool prepare(unwind::RuleCache& rules, size_t max_frames) {
    constexpr size_t kHandlerStackSize = 64 << 10;
    if (stack.low == 0) {
      const size_t size = kHandlerStackSize + unwind::Walker::memory_needed(max_frames);
      const auto memory =
          reinterpret_cast<uint64_t>(platform::reserve_pages(platform::round_up(size, platform::kPageSize)));
      if (memory == 0) return false;
      stack = {memory, memory + kHandlerStackSize};
    }
    walker.emplace(rules, max_frames, reinterpret_cast<void*>(stack.high));
    return true;
  }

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
