// Takes every sample, of running and of waiting threads, by suspending them. For the helper only.
//
// Its functions are as in signals/watcher.h. No handler runs on these systems, so the helper has what ThreadLife
// keeps for one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "platform/clock.h"
#include "platform/suspension.h"
#include "platform/thread_inspector.h"
#include "recorder/core.h"
#include "recorder/roster.h"
#include "recorder/suspension/snapshot.h"
#include "recorder/suspension/tick_ledger.h"

namespace strobo::recorder {

class Watcher {
 public:
  static size_t memory_needed(size_t max_frames);
  Watcher(Core& core, platform::ThreadInspector& inspector, Outlets& outlets, void* memory);

  static void open() { platform::hurry_own_thread(); }
  void close() { snapshot_.release(); }
  void sleep(uint32_t rung, int64_t deadline) const;

  void begin(Thread& thread, const WaitLedger::Reading& start);
  int64_t check(Roster& roster);
  void look(Thread& thread);
  void flush(Thread& thread);
  void finish(Thread& thread, int64_t time, int64_t cpu, std::optional<uint64_t> voluntary_switches);
  void resume(Thread& thread) { begin(thread, {.time = platform::now()}); }
  void forget(Thread& thread);

 private:
  // What the last look found. Zeroed memory is one that has had none.
  struct Sighting {
    platform::ThreadHandle handle;
    TickLedger ledger;
    int64_t looked_at;
    int64_t next_look;
    platform::ThreadHandle::Reading reading;
    bool is_waiting;
    bool was_resumed;  // The system may have run it a little, to take it back to its wait.
    // The inner end of its stack and its labels, while it waits. No mark if its stack is yet to be had.
    unwind::Range marked;
    std::optional<uint64_t> mark;
  };

  // A sample, before it is known what it stands for.
  struct Found {
    WovenStack stack;
    format::StackEnd end = format::StackEnd::kUnsampled;
    Scopes scopes;
    bool is_spoiled = false;
  };

  Sighting& sighting_of(const Thread& thread) const { return sightings_[thread.cookie]; }
  TickLedger::Clocks clocks_of(const Thread& thread) const { return {thread.life.period.load(), core_.tick}; }

  bool stands_still(const Thread& thread, const platform::ThreadHandle::Reading& reading) const;
  bool sample(Thread& thread, int64_t now, int64_t cpu);
  Found unwind(Thread& thread, bool walks);
  void on_running(Thread& thread, const Found& found, int64_t now, int64_t owed);
  void on_waiting(Thread& thread, const Found& found, const std::array<char, 24>& cause, int64_t now, int64_t owed);
  void write_off_core(Thread& thread, int64_t least);

  Core& core_;
  Outlets& outlets_;
  Sighting* sightings_;  // By cookie.
  unwind::Walker spare_walker_;
  int64_t next_round_ = 0;
  int64_t round_at_ = 0, round_before_ = 0;
  Snapshot snapshot_;
  ScopeBuffer scopes_, reduced_scopes_;  // Left untouched until used.
};

}  // namespace strobo::recorder
