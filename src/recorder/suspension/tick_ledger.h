// Divides a thread's time between its core and the rest, from looks on a grid and a CPU clock that may be coarse.
//
// A look that finds the thread running stands for the time since the last. The CPU clock only corrects that: to weigh
// each sample by the clock would hand the work between two waits to whatever is seen next.
#pragma once

#include <algorithm>
#include <cstdint>

namespace strobo::recorder {

// For the helper only. Zeroed memory is a fresh one. `owed` is the thread's CPU time that no sample stands for yet.
class TickLedger {
 public:
  struct Clocks {
    int64_t period;    // Of the looks.
    int64_t cpu_step;  // The CPU clock may be so far off.
  };

  // Returns the sample's weight.
  int64_t on_running(int64_t elapsed, int64_t owed, const Clocks& clocks) {
    constexpr int64_t kCatchUpOver = 16;
    const int64_t error = owed - elapsed;
    const int64_t certain = error - std::clamp(error, -clocks.cpu_step, clocks.cpu_step);
    const int64_t chance = lenient_looks_ != 0 ? kPeriodsOfChance * clocks.period : 0;
    const int64_t correction = std::clamp(certain / kCatchUpOver, certain - chance, certain + chance);
    const int64_t weight = std::clamp<int64_t>(elapsed + correction, 0, 2 * elapsed);
    lenient_looks_ -= lenient_looks_ != 0 ? 1 : 0;
    off_core_ += elapsed - weight;
    return weight;
  }

  // Returns CPU time that the looks have missed, as when the thread wakes in step with them.
  int64_t on_waiting(int64_t elapsed, int64_t owed, const Clocks& clocks) {
    constexpr uint32_t kLenientLooks = 32;
    const int64_t missed = std::max<int64_t>(owed - clocks.cpu_step - kPeriodsOfChance * clocks.period, 0);
    lenient_looks_ = kLenientLooks;
    off_core_ += elapsed - missed;
    return missed;
  }

  void on_standing_still(int64_t elapsed) { off_core_ += elapsed; }

  // The time off the core that is not yet written. What was overpaid stays, and comes off the next.
  int64_t off_core() const { return off_core_; }
  int64_t take_off_core() {
    const int64_t taken = std::max<int64_t>(off_core_, 0);
    off_core_ -= taken;
    return taken;
  }

 private:
  // How often a thread that keeps waking is found running is a matter of chance.
  static constexpr int64_t kPeriodsOfChance = 8;

  int64_t off_core_;
  uint32_t lenient_looks_;
};

}  // namespace strobo::recorder
