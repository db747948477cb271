// SIGNAL-SAFE.
#include "recorder/signals/watcher.h"

#include <algorithm>
#include <utility>

#include "platform/clock.h"
#include "recorder/last_wait.h"
#include "recorder/signals/outside_walk.h"

namespace strobo::recorder {
namespace {

using platform::kMicrosecond;
using platform::kMillisecond;

// Merely waking at 1 kHz takes 2% of a core, so the pause grows while no thread begins or ends a wait.
constexpr int64_t kLongestPause = 16 * kMillisecond;
constexpr uint32_t kQuietRoundsPerDoubling = 8;
constexpr int64_t kPausePerCost = 60;

// A long sleeper is looked at less often the more threads there are, which bounds what all of them cost.
constexpr int64_t kLongSleep = 50 * kMillisecond;
constexpr int64_t kSleeperPausePerThread = 200 * kMicrosecond;

}  // namespace

// What a WaitLedger asks about one thread during one call.
class Watcher::Observer {
 public:
  Observer(Watcher& watcher, Thread& thread, int64_t cpu = 0, std::optional<uint64_t> switches = std::nullopt)
      : watcher_(watcher), thread_(thread), cpu_(cpu), switches_(switches) {}

  bool is_blocked() {
    using State = platform::Observation::State;
    seen_ = watcher_.inspector_.observe(thread_.last_id);
    if (seen_.state == State::kOnOrWaitingForCore) return false;
    if (!seen_.has_position) return seen_.state == State::kBlocked && read_annotations();
    const std::optional<unwind::Walk> walk =
        walk_from_outside(watcher_.core_, watcher_.walker_, thread_.last_id, cpu_, seen_);
    walk_ = walk.value_or(unwind::Walk{});
    return walk && read_annotations();
  }

  void keep_wait() {
    keep_last_wait(thread_, stack_.frames, seen_.has_position ? stack_end_of(walk_.end) : format::StackEnd::kDenied,
                   scopes_, seen_.cause);
    thread_.life.last_wait.cpu = cpu_;
    if (seen_.refused) note_denial();
  }

  std::optional<int64_t> time_runnable() {
    return switches_ ? std::nullopt : watcher_.inspector_.time_runnable(thread_.last_id);
  }

  std::optional<uint64_t> voluntary_switches() {
    return switches_ ? switches_ : watcher_.inspector_.voluntary_switches(thread_.last_id);
  }

  void write(format::ThreadState state, WaitStack stack, int64_t end_time, int64_t duration) {
    write_off_core(watcher_.core_.output, watcher_.outlets_, watcher_.reduced_scopes_, thread_,
                   {state, stack, end_time, duration});
  }

 private:
  // False if the thread has run meanwhile.
  bool read_annotations() {
    Annotations* annotations = thread_.life.annotations.load();
    stack_ = watcher_.weaver_.weave(walk_, watcher_.walker_, annotations != nullptr ? &annotations->fiber() : nullptr,
                                    false, watcher_.core_.settings.max_frames);
    if (annotations == nullptr && stack_.ends == nullptr) return true;
    const NativeStack native{&watcher_.walker_, walk_.frames.size(), thread_.life.stack, stack_.ends};
    if (annotations != nullptr) scopes_ = read_scopes(annotations->scopes(), native, watcher_.scopes_);
    return platform::cpu_time(thread_.last_id) == cpu_;
  }

  void note_denial() {
    watcher_.core_.output.notice(
        Topic::kWaitsDenied,
        "Waits have no stacks in a process that has changed its user or made itself undumpable: the system does not "
        "tell it where its threads wait.");
  }

  Watcher& watcher_;
  Thread& thread_;
  int64_t cpu_;
  std::optional<uint64_t> switches_;  // Only for a thread that has ended.
  platform::Observation seen_;
  unwind::Walk walk_;
  WovenStack stack_;
  Scopes scopes_;
};

Watcher::Watcher(Core& core, platform::ThreadInspector& inspector, Outlets& outlets, void* memory)
    : core_(core),
      inspector_(inspector),
      outlets_(outlets),
      walker_(core.rules, core.settings.max_frames, memory),
      jitter_(core.phase.load()) {}

void Watcher::begin(Thread& thread, const WaitLedger::Reading& start) {
  if (core_.output.watching(thread.life.sinks.load()) == 0) return;
  // A short thread has often ended by now, and asking after it costs more than all its other accounts.
  thread.life.waits.emplace(start, thread.id.load() != 0 ? inspector_.time_runnable(thread.last_id) : std::nullopt);
}

bool Watcher::look(Thread& thread) {
  ThreadLife& life = thread.life;
  const std::optional<int64_t> cpu = life.waits ? platform::cpu_time(thread.last_id) : std::nullopt;
  const int64_t now = platform::now();
  if (!cpu || thread.id.load() == 0) return false;
  if (*cpu == life.last_wait.cpu) life.last_wait.still_at = now;
  Observer observer(*this, thread, *cpu);
  return life.waits->check(now, *cpu, observer);
}

int64_t Watcher::check(Roster& roster) {
  if (core_.output.watching(core_.output.live()) == 0) return platform::kNever;
  const int64_t began = platform::now();
  const int64_t cpu_before = platform::own_cpu_time();
  const auto sleeper_pause = static_cast<int64_t>(roster.entries().size()) * kSleeperPausePerThread;
  bool eventful = false;
  for (auto& [thread, next_check, has_only_slept] : roster.entries()) {
    if (next_check > began || !thread->life.waits) continue;
    eventful |= look(*thread);
    const bool sleeps_on = thread->life.last_wait.still_at >= began && thread->life.waits->time_asleep() > kLongSleep;
    next_check = sleeps_on ? began + sleeper_pause : 0;
    has_only_slept &= sleeps_on;
  }
  const int64_t cpu = platform::own_cpu_time();
  // Each round also wakes the helper and has it take on new threads, which can cost more than the round itself.
  const int64_t all_cost = std::min(cpu - std::exchange(cpu_after_check_, cpu), kLongestPause / kPausePerCost);
  return platform::now() + next_pause(eventful, std::max(cpu - cpu_before, all_cost));
}

int64_t Watcher::next_pause(bool eventful, int64_t cost) {
  constexpr uint32_t kMostDoublings = 4;
  quiet_rounds_ = eventful ? 0 : std::min(quiet_rounds_ + 1, kMostDoublings * kQuietRoundsPerDoubling);
  const Output& output = core_.output;
  const int64_t shortest = std::max(output.shortest_period(output.watching(output.live())), kMillisecond);
  const int64_t relaxed = std::min(shortest << quiet_rounds_ / kQuietRoundsPerDoubling, kLongestPause);
  const int64_t pause = std::max({shortest, relaxed, cost * kPausePerCost});
  // From three to five quarters of it, so as not to fall in step with the program.
  jitter_ = jitter_ * 6364136223846793005 + 1442695040888963407;
  return pause * static_cast<int64_t>(384 + (jitter_ >> 56)) / 512;
}

void Watcher::flush(Thread& thread) {
  Observer observer(*this, thread);
  if (thread.life.waits) thread.life.waits->flush(observer);
}

void Watcher::finish(Thread& thread, int64_t time, int64_t cpu, std::optional<uint64_t> voluntary_switches) {
  Observer observer(*this, thread, cpu, voluntary_switches);
  if (thread.life.waits) thread.life.waits->finish(time, cpu, observer);
}

}  // namespace strobo::recorder
