#include "recorder/signals/probe.h"

#include <algorithm>

#include "platform/clock.h"
#include "recorder/signals/outside_walk.h"

namespace strobo::recorder {
namespace {

using platform::kMicrosecond;
constexpr size_t kFirstSpareClock = platform::UserClocks::kMaxClocks - platform::UserClocks::kSpareClocks;
constexpr int64_t kShortestClockPeriod = 10 * kMicrosecond;

}  // namespace

Probe::Probe(Core& core, size_t index, platform::ThreadId thread)
    : core_(core), slot_(core.probes[index]), index_(index), thread_(thread) {}

bool Probe::prepare() {
  return slot_.prepare(core_.rules, core_.settings.max_frames) && timer_.create(thread_, kFirstProbeCookie + index_);
}

void Probe::open(bool has_descriptors) {
  has_descriptors_ = has_descriptors;
  inspector_.open(has_descriptors);
  clocks_.reset();
  open_clock();
}

// A clock fires once. The next is opened well ahead, since the first on a quiet machine takes milliseconds.
void Probe::open_clock() {
  has_clock_ = has_descriptors_ && core_.settings.wants_user_clocks() && clocks_.can_fire_once() &&
               clocks_.open(kFirstSpareClock + index_, thread_, kFirstProbeCookie + index_, kShortestClockPeriod) == 0;
}

// The timer is bound to the thread itself, so it also tells when another has taken the id.
bool Probe::thread_lives() {
  return timer_.start(0, 0) && (static_cast<uint32_t>(thread_) != core_.pid || !inspector_.main_thread_exit_status());
}

std::optional<Probe::Stack> Probe::take_if_blocked() {
  const std::optional<int64_t> cpu = platform::cpu_time(thread_);
  const platform::Observation seen = inspector_.observe(thread_);
  if (!cpu || seen.state != platform::Observation::State::kBlocked) return std::nullopt;
  if (!seen.has_position) return Stack{};
  const std::optional<unwind::Walk> walk = walk_from_outside(core_, *slot_.walker, thread_, *cpu, seen);
  return walk ? std::optional(Stack::of(*walk)) : std::nullopt;
}

// False if the thread blocks the signal. Under an agent it only seems to.
bool Probe::ask() {
  if (!platform::keep_interrupts_ours()) return false;
  if (!core_.has_agent() && !inspector_.accepts_interrupts(thread_).value_or(false)) return false;
  if (!core_.has_agent()) platform::follow_ignored_signals();
  slot_.state.store(thread_);
  timer_.start(1, 1);
  if (has_clock_) clocks_.fire_once(kFirstSpareClock + index_);
  return true;
}

// Returns whether the thread has answered.
bool Probe::withdraw() {
  timer_.stop();
  if (has_clock_) {
    // Before the old one closes, so that the machine is never without one.
    open_clock();
    if (!has_clock_) clocks_.close(kFirstSpareClock + index_);
  }
  for (uint32_t state = slot_.state.load();; state = slot_.state.load()) {
    if (state == ProbeSlot::kAnswering) {
      platform::wait_while(slot_.state, state, platform::kNever);
    } else if (slot_.state.compare_exchange_strong(state, ProbeSlot::kIdle)) {
      return state == ProbeSlot::kAnswered;
    }
  }
}

std::optional<Probe::Stack> Probe::take(const std::atomic<bool>& stop) {
  constexpr int kMostRefusals = 4;
  constexpr int64_t kLongestPause = 2 * platform::kMillisecond;
  using State = platform::Observation::State;
  for (int refusals = 0; !stop.load() && thread_lives();) {
    if (const std::optional<Stack> stack = take_if_blocked()) return stack;
    // A thread also blocks the signal for the moment that it spends in a handler.
    if (!ask()) {
      if (++refusals == kMostRefusals) return Stack{};
      platform::wait_while(slot_.state, ProbeSlot::kIdle, platform::now() + 50 * kMicrosecond);
      continue;
    }
    State seen = State::kOnOrWaitingForCore;
    const int64_t patience_ends = platform::now() + 10 * core_.tick;
    for (int64_t pause = 50 * kMicrosecond; !stop.load(); pause = std::min(2 * pause, kLongestPause)) {
      platform::wait_while(slot_.state, thread_, platform::now() + pause);
      if (slot_.state.load() != static_cast<uint32_t>(thread_)) break;
      seen = inspector_.observe(thread_).state;
      if (seen == State::kBlocked || platform::now() > patience_ends) break;
    }
    if (withdraw()) return Stack::of(slot_.walk);
    // With no view of the thread, one that does not answer is taken to be waiting.
    if (seen == State::kUnknown && thread_lives()) return Stack{};
  }
  return std::nullopt;
}

}  // namespace strobo::recorder
