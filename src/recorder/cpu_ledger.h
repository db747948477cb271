// How much CPU time each of a thread's samples stands for. SIGNAL-SAFE.
//
// A user-clock sample weighs one period. That clock skips the periods that end in the kernel, so the thread's true
// CPU time runs ahead of what its samples account for. A timer tick that catches the thread in the kernel takes the
// difference: that is how time in system calls and page faults reaches the function that caused it.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <utility>

#include "platform/interrupts.h"

namespace strobo::recorder {

struct Periods {
  int64_t clock = 0;  // Of the user clock.
  int64_t timer = 0;  // Of the CPU timer, as it really fires.
};

// What threads that have ended were owed (or overpaid, when negative). Threads too short for a sample each are then
// weighed rightly as a group, by those among them that get one. Any thread adds and takes; nothing else is ordered.
class CpuRemainders {
 public:
  void add(int64_t ns) { total_.fetch_add(ns, std::memory_order_relaxed); }
  int64_t total() const { return total_.load(std::memory_order_relaxed); }
  int64_t take_all() { return total_.exchange(0, std::memory_order_relaxed); }

  int64_t take_up_to(int64_t most) {
    const int64_t taken = std::clamp<int64_t>(total(), 0, most);
    add(-taken);
    return taken;
  }

 private:
  std::atomic<int64_t> total_{0};
};

// The thread's handler calls the on_ functions; the helper may call the others meanwhile. Each amount moves by one
// atomic step, so a race counts it once, and at worst moves a period from one sample to the next.
class CpuLedger {
 public:
  struct Weight {
    int64_t ns = 0;
    bool belongs_here = true;  // Otherwise it was spent somewhere unknown, with interrupts kept out.
  };

  void start_at(int64_t cpu) {
    accounted_.store(cpu, std::memory_order_relaxed);
    gap_.store(0, std::memory_order_relaxed);
    last_tick_.store(cpu, std::memory_order_relaxed);
  }

  int64_t on_user_clock(platform::Interrupt::Origin origin, const Periods& periods) {
    // An interrupt that the kernel held back lands on the way out, where the ticks count the same time.
    if (origin == platform::Interrupt::Origin::kKernel && accounted() > kMatureTicks * periods.timer) return 0;
    const int64_t repaid = std::min(excess_, periods.clock / 2);
    excess_ -= repaid;
    const int64_t made_up = std::min(missed_, periods.clock / 8);
    missed_ -= made_up;
    int64_t weight = periods.clock - repaid + made_up;
    if (gap_.load(std::memory_order_relaxed) != 0) weight += gap_.exchange(0, std::memory_order_relaxed);
    account(weight);
    return weight;
  }

  // `remainders` is null for a thread that has no share in them.
  Weight on_timer(int64_t cpu, platform::Interrupt::Origin origin, bool has_user_clock, const Periods& periods,
                  CpuRemainders* remainders) {
    using Origin = platform::Interrupt::Origin;
    int64_t owed = cpu - accounted_.load(std::memory_order_relaxed);
    // In a virtual machine the user clock also counts time that the host took away, and the CPU clock does not.
    excess_ = owed < -2 * periods.clock ? -owed - periods.clock : 0;
    missed_ = has_user_clock ? std::clamp<int64_t>(owed, 0, missed_) : 0;
    const int64_t since_last_tick = cpu - last_tick_.exchange(cpu, std::memory_order_relaxed);
    if (has_user_clock && origin == Origin::kUserMode) {
      // Kernel time is caught after one tick's worth on average. Far more than that is user time that the clock missed.
      if (owed < kImprobableTicks * periods.timer) return {};
      // Where that has built up slowly, as on a crowded machine, most of it is other functions'.
      const bool is_gradual = accounted() - std::exchange(accounted_at_catch_up_, cpu) > 3 * owed;
      missed_ = is_gradual ? kSpreadTicks * periods.timer : 0;
    }
    owed -= missed_;
    Weight weight{std::max<int64_t>(owed, 0), origin != Origin::kUnmasking || owed < kImprobableTicks * periods.timer};
    account(weight.ns);
    if (has_user_clock && origin == Origin::kKernel && cpu > kMatureTicks * periods.timer) {
      weight.ns = even_out(weight.ns, since_last_tick, periods.timer);
    }
    if (remainders != nullptr && cpu < 2 * periods.timer) weight.ns += remainders->take_up_to(2 * periods.timer);
    return weight;
  }

  // Time that belongs to no sample.
  void account(int64_t ns) { accounted_.fetch_add(ns, std::memory_order_relaxed); }

  int64_t accounted() const { return accounted_.load(std::memory_order_relaxed); }

  // The user clock stood still for so long; its next sample makes up for it.
  void add_gap(int64_t ns) { gap_.fetch_add(ns, std::memory_order_relaxed); }

  // Closes the books, and returns what the samples lack (or have too much of, when negative).
  int64_t settle(int64_t cpu) {
    return cpu - accounted_.exchange(cpu, std::memory_order_relaxed) + held_.exchange(0, std::memory_order_relaxed);
  }

 private:
  static constexpr int64_t kImprobableTicks = 10;
  static constexpr int64_t kSpreadTicks = 8;
  static constexpr int64_t kMatureTicks = 50;  // Until then, an exact total matters more than even shares.

  // What is owed may be the previous function's. So a tick weighs the ticks that it stands for, and makes up only a
  // part of the difference; the rest is held for later ones.
  int64_t even_out(int64_t owed, int64_t since_last_tick, int64_t tick) {
    constexpr int64_t kCatchUpOver = 8, kMostTicksHeld = 3;
    const int64_t due = owed + held_.exchange(0, std::memory_order_relaxed);
    const int64_t fair = std::max<int64_t>((since_last_tick + tick / 8) / tick, 1) * tick;
    const int64_t held =
        std::clamp((due - fair) - (due - fair) / kCatchUpOver, -kMostTicksHeld * tick, kMostTicksHeld * tick);
    held_.fetch_add(std::min(held, due), std::memory_order_relaxed);
    return due - std::min(held, due);
  }

  std::atomic<int64_t> accounted_{0};
  std::atomic<int64_t> gap_{0};
  std::atomic<int64_t> held_{0};
  std::atomic<int64_t> last_tick_{0};
  int64_t excess_ = 0;
  int64_t missed_ = 0;  // The part of what is owed that the user clock's samples make up for.
  int64_t accounted_at_catch_up_ = 0;
};

// Keeps the handler to a quarter of a thread's time, after a burst that lets cold caches fill. Shallow stacks have an
// account of their own, so that one costly walk does not blind the cheap ones after it.
// The handler alone uses it, except that the helper may take what was skipped.
class CostLimit {
 public:
  enum Depth : uint8_t { kShallow, kDeep };

  // Whether a sample that stands for `weight_ns` may be taken. If not, that time waits for the next of its depth.
  bool allows(Depth depth, int64_t weight_ns) {
    int64_t earned = weight_ns / 4;
    for (const Depth account : {depth, depth == kDeep ? kShallow : kDeep}) {
      const int64_t repaid = std::min(spent_[account], earned);
      spent_[account] -= repaid;
      earned -= repaid;
    }
    if (spent_[depth] <= kBurst) return true;
    skipped_[depth].fetch_add(weight_ns, std::memory_order_relaxed);
    return false;
  }
  void charge(Depth depth, int64_t cost_ns) { spent_[depth] += cost_ns; }

  int64_t take_skipped(Depth depth) {
    std::atomic<int64_t>& skipped = skipped_[depth];
    return skipped.load(std::memory_order_relaxed) != 0 ? skipped.exchange(0, std::memory_order_relaxed) : 0;
  }
  int64_t take_all_skipped() { return take_skipped(kShallow) + take_skipped(kDeep); }

 private:
  static constexpr int64_t kBurst = 1'000'000;
  std::array<int64_t, 2> spent_{};
  std::array<std::atomic<int64_t>, 2> skipped_{};
};

}  // namespace strobo::recorder
