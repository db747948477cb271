// Looks after the threads that have slots: which sinks take each, whether it is armed, and its accounts.
// For the helper, or whoever stands in for it. SIGNAL-SAFE.
#pragma once

#include <cstdint>

#include "platform/thread_inspector.h"
#include "recorder/clock_pool.h"
#include "recorder/core.h"
#include "recorder/roster.h"
#include "recorder/watcher.h"

namespace strobo::recorder {

class Steward {
 public:
  Steward(Core& core, platform::ThreadInspector& inspector, void* watcher_memory);

  // At the start and the end of each of the helper's runs.
  void open(bool has_descriptors);
  void close();

  void sleep(uint32_t rung, int64_t deadline) const { watcher_.sleep(rung, deadline); }

  void serve_requests();

  // Takes on a thread that was found, and has had `unseen_cpu` since the sinks became live.
  void adopt(Thread& thread, int64_t cpu, int64_t unseen_cpu);
  void dismiss_the_gone();
  size_t thread_count() { return roster_.entries().size(); }

  // After the sinks have changed.
  void review_all();
  void pay_out(size_t index);  // What a sink that is no longer live is still owed.
  void forget_sink(size_t index);

  // These return when they are next due.
  int64_t watch() { return watcher_.check(roster_); }
  int64_t review_unsettled();
  int64_t read_states(int64_t now);
  bool has_unsettled() const { return has_unsettled_; }

  void interrupt_running_threads();
  void tend();

  // Brings the waits and names up to date.
  void flush();
  void flush_traces();
  // Also the CPU time that samples have not yet stood for, since sampling may end at once.
  void settle();
  void write_health();

 private:
  // Only Linux's agent sees a thread being named.
  bool hears_of_names() const { return core_.has_agent() && platform::has_interrupts(); }
  void serve(Thread& thread, uint32_t requests);
  void review(Thread& thread);
  SinkMask follow_name(Thread& thread);
  void move_to(Thread& thread, SinkMask sinks, int64_t cpu);
  void check_hearing(Thread& thread, int64_t cpu, SinkMask sinks);
  void disarm(Thread& thread);
  void count_dropped_scopes(Thread& thread);
  void flush_trace(Thread& thread, int64_t time, std::optional<int64_t> cpu);
  void dismiss_if_gone(Thread& thread);
  void dismiss(Thread& thread, const WaitLedger::Reading& end, bool ended_itself);
  void settle_outside_threads(const Thread& any, int64_t process_cpu);
  int64_t helper_cpu() const;
  int64_t own_threads_cpu() const;

  Core& core_;
  platform::ThreadInspector& inspector_;
  Outlets outlets_;
  ClockPool clocks_;
  bool is_on_helper_ = false;
  bool has_unsettled_ = false;
  size_t next_sleeper_ = 0;
  int64_t earlier_cpu_ = 0;    // The helper's, in its runs before this.
  int64_t cpu_explained_ = 0;  // The process's, apart from the helper and the threads in the roster.
  std::array<int64_t, kSinks> helper_cpu_before_{};  // When each sink opened.
  std::array<int64_t, kSinks> states_read_at_{};     // 0 while it is not live.
  std::array<int64_t, kSinks> states_unread_{};      // The part of a tick that had passed when it was paused.
  struct Ended {
    uint32_t key = 0;
    int64_t time = 0;
  };
  std::array<Ended, kSinks> last_ended_{};
  Watcher watcher_;
  Roster roster_;
};

}  // namespace strobo::recorder
