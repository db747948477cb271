// Records threads that are not running, without ever signalling them. For the helper only. SIGNAL-SAFE.
#pragma once

#include <cstdint>
#include <optional>

#include "platform/thread_inspector.h"
#include "recorder/core.h"
#include "recorder/roster.h"

namespace strobo::recorder {

class Watcher {
 public:
  // It is zeroed, and aligned to a page.
  static size_t memory_needed(size_t max_frames) { return unwind::Walker::memory_needed(max_frames); }
  Watcher(Core& core, platform::ThreadInspector& inspector, Outlets& outlets, void* memory);

  // At the start and the end of each of the helper's runs, and between its rounds.
  static void open() {}
  static void close() {}
  void sleep(uint32_t rung, int64_t deadline) const { core_.doorbell.wait(rung, deadline); }

  // Starts the wait ledger of a thread.
  void begin(Thread& thread, const WaitLedger::Reading& start);

  // Looks at each thread that is due, and returns when to look next.
  int64_t check(Roster& roster);

  // Looks at one now, and returns whether it has begun or ended a wait.
  bool look(Thread& thread);

  void flush(Thread& thread);

  // `voluntary_switches` is for a thread that can no longer be asked.
  void finish(Thread& thread, int64_t time, int64_t cpu, std::optional<uint64_t> voluntary_switches);

  // When a thread is armed after a time in which it was not, and before its slot goes to another.
  static void resume(Thread& /*thread*/) {}
  static void forget(Thread& /*thread*/) {}

 private:
  class Observer;

  int64_t next_pause(bool eventful, int64_t cost);

  Core& core_;
  platform::ThreadInspector& inspector_;
  Outlets& outlets_;
  unwind::Walker walker_;
  Weaver weaver_;
  uint32_t quiet_rounds_ = 0;
  int64_t cpu_after_check_ = 0;
  uint64_t jitter_;
  ScopeBuffer scopes_, reduced_scopes_;  // Left untouched until used.
};

}  // namespace strobo::recorder
