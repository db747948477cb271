// Divides the time that a thread spends off its core into runnable and blocked, and finds each part a stack.
// SIGNAL-SAFE.
//
// The amounts are exact: off the core is elapsed time less CPU time, and the scheduler counts the runnable part. Only
// their division among the places where the thread blocks is sampled. Blocked time is written as intervals.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "format/sample.h"
#include "platform/clock.h"

namespace strobo::recorder {

enum class WaitStack : uint8_t {
  kLastWait,  // Where the thread was last seen blocked.
  kBorrowed,  // Wherever it was running.
  kUnknown,
};

// For the helper only. An Observer has:
//   bool is_blocked();                              looks at the thread now
//   void keep_wait();                               makes what that saw the last wait
//   std::optional<int64_t> time_runnable();         as ThreadInspector
//   std::optional<uint64_t> voluntary_switches();
//   void write(format::ThreadState, WaitStack, int64_t end_time, int64_t duration);
class WaitLedger {
 public:
  struct Reading {
    int64_t time = 0;
    int64_t cpu = 0;
    uint64_t voluntary_switches = 0;
  };

  WaitLedger() = default;
  WaitLedger(const Reading& start, std::optional<int64_t> time_runnable)
      : checked_at_(start.time), cpu_(start.cpu), switches_(start.voluntary_switches), time_runnable_(time_runnable) {}

  // Returns whether the thread has begun or ended a wait, so that it is worth looking again soon.
  template <typename Observer>
  bool check(int64_t now, int64_t cpu, Observer& observer) {
    const int64_t previous = checked_at_;
    const int64_t owed_before = std::max<int64_t>(owed_, 0);
    const bool ran = cpu != cpu_;
    const int64_t off_core = advance(now, cpu);
    // A thread cannot change its state without running, except from blocked to runnable, which is counted later.
    if (!ran && state_ != State::kRunning) {
      if (state_ == State::kRunnable && !time_runnable_) explain_as_runnable(off_core);
      // In growing pieces, so that a process which is killed while it waits loses little.
      if (state_ == State::kBlocked && owed_ >= std::clamp(time_asleep() / 4, kFirstPiece, kLargestPiece))
        write_all(observer, kSmallestInterval);
      return false;
    }
    const bool woke = state_ == State::kBlocked;
    state_ = ran ? State::kRunning : State::kRunnable;
    if (!woke && off_core < (now - previous) / 16 && owed_ < kSmallestInterval) return false;

    const bool blocked = observer.is_blocked();
    read_time_runnable(observer);
    if (woke) {
      // Between two waits, there is no telling which had the time since the last check.
      const int64_t recent = std::max<int64_t>(owed_ - owed_before, 0) / (blocked ? 2 : 1);
      claim_ = owed_before + recent;
      wait_ended_at_ = previous + recent;
    }
    if (runnable_ >= kSmallestInterval) write_runnable(woke, observer);
    if (blocked) {
      pay_claim(observer);
      observer.keep_wait();
      state_ = State::kBlocked;
      blocked_since_ = now;
      seen_blocked_ = true;
    }
    return woke || blocked;
  }

  // Writes out what is known so far.
  template <typename Observer>
  void flush(Observer& observer) {
    if (state_ == State::kRunning && owed_ + runnable_ >= kSmallestInterval) read_time_runnable(observer);
    write_all(observer, kSmallestInterval);
  }

  // The same, up to the thread's end or the recording's.
  template <typename Observer>
  void finish(int64_t now, int64_t cpu, Observer& observer) {
    if (now > checked_at_) advance(now, cpu);
    if (owed_ >= kNoise) read_time_runnable(observer);
    if (state_ == State::kRunnable) state_ = State::kRunning;
    write_all(observer, kNoise);
  }

  int64_t time_asleep() const { return state_ == State::kBlocked ? checked_at_ - blocked_since_ : 0; }

 private:
  enum class State : uint8_t { kRunning, kRunnable, kBlocked };
  static constexpr int64_t kSmallestInterval = platform::kMillisecond;
  static constexpr int64_t kFirstPiece = 10 * platform::kMillisecond;
  static constexpr int64_t kLargestPiece = 400 * platform::kMillisecond;
  static constexpr int64_t kNoise = 20 * platform::kMicrosecond;

  int64_t advance(int64_t now, int64_t cpu) {
    const int64_t off_core = (now - checked_at_) - (cpu - cpu_);
    owed_ += off_core;
    checked_at_ = now;
    cpu_ = cpu;
    return off_core;
  }

  void explain_as_runnable(int64_t ns) {
    ns = std::clamp<int64_t>(ns, 0, std::max<int64_t>(owed_, 0));
    owed_ -= ns;
    runnable_ += ns;
  }

  template <typename Observer>
  void read_time_runnable(Observer& observer) {
    const std::optional<int64_t> total = observer.time_runnable();
    if (!total) return;
    explain_as_runnable(*total - time_runnable_.value_or(*total));
    time_runnable_ = total;
  }

  // After a wait, a thread waits for its core in the same place.
  template <typename Observer>
  void write_runnable(bool after_wait, Observer& observer) {
    observer.write(format::ThreadState::kRunnable, after_wait ? WaitStack::kLastWait : WaitStack::kBorrowed,
                   checked_at_, runnable_);
    runnable_ = 0;
  }

  template <typename Observer>
  void write_blocked(WaitStack stack, int64_t end_time, int64_t ns, Observer& observer) {
    if (ns <= 0) return;
    observer.write(format::ThreadState::kBlocked, stack, end_time, ns);
    owed_ -= ns;
  }

  // The last wait is paid late, because part of its claim may yet prove to be a wait for a core.
  template <typename Observer>
  void pay_claim(Observer& observer) {
    write_blocked(WaitStack::kLastWait, wait_ended_at_, std::min(claim_, owed_), observer);
    claim_ = 0;
  }

  template <typename Observer>
  void write_all(Observer& observer, int64_t smallest) {
    if (state_ == State::kBlocked) {
      write_blocked(WaitStack::kLastWait, checked_at_, owed_, observer);
    } else if (state_ == State::kRunning) {
      pay_claim(observer);
      if (owed_ >= smallest) explain_the_rest(observer);
      seen_blocked_ = false;
    }
    if (runnable_ >= smallest) write_runnable(state_ == State::kBlocked, observer);
  }

  // Either waits that fell between two checks, or time that a virtual machine's host took.
  template <typename Observer>
  void explain_the_rest(Observer& observer) {
    const std::optional<uint64_t> switches = observer.voluntary_switches();
    if (switches == switches_) {
      explain_as_runnable(owed_);
    } else {
      write_blocked(seen_blocked_ ? WaitStack::kLastWait : WaitStack::kUnknown, checked_at_, owed_, observer);
    }
    switches_ = switches.value_or(switches_);
  }

  int64_t checked_at_ = 0;
  int64_t cpu_ = 0;
  uint64_t switches_ = 0;
  std::optional<int64_t> time_runnable_;
  State state_ = State::kRunning;
  bool seen_blocked_ = false;  // Since the last flush.
  int64_t owed_ = 0;           // Off the core, and not yet explained.
  int64_t runnable_ = 0;       // Explained, and not yet written.
  int64_t claim_ = 0;          // The part of `owed_` that is due to a wait which has ended.
  int64_t wait_ended_at_ = 0;
  int64_t blocked_since_ = 0;
};

}  // namespace strobo::recorder
