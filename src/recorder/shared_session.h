// The memory that `strobo record` shares with every process that it profiles. SIGNAL-SAFE.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "platform/clock.h"
#include "platform/session_memory.h"
#include "recorder/chunk_pool.h"
#include "recorder/settings.h"

namespace strobo::recorder {

// Zeroed memory is a valid start. The atomics each stand alone, and order nothing else.
struct SharedSession {
  // The host and the agent come from one build. This tells if they do not.
  static constexpr uint64_t kLayout = 0x7374726f626f0004;

  // Written by the host before it starts the command.
  uint64_t layout;
  Settings settings;
  uint64_t features;  // Beyond the usual ones.

  platform::Lifeline host;
  std::atomic<int64_t> stop_at;  // Written by the host.

  std::atomic<uint32_t> last_process_key;

  // A command may start a process and end before that has checked in. The host waits a moment for any that are
  // expected.
  std::atomic<uint32_t> processes_expected;
  std::atomic<int64_t> last_expected_at;

  // CPU time that processes which have ended were given too much of (when negative), for the next ones to make up.
  std::atomic<int64_t> cpu_balance;

  // A thread's CPU clock runs on through `exec`. The old image leaves word here of how much of it has been recorded.
  struct Handover {
    std::atomic<uint32_t> pid;
    std::atomic<int64_t> cpu_ns;
  };
  std::array<Handover, 1024> handovers;

  ChunkPool pool;

  bool is_over(int64_t now) const { return host.broken() || now >= stop_at.load(std::memory_order_relaxed); }
};

}  // namespace strobo::recorder
