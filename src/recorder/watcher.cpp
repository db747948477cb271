// SIGNAL-SAFE.
#include "recorder/watcher.h"

#include <algorithm>

#include "platform/clock.h"
#include "recorder/process_space.h"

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
constexpr int64_t kSleeperPausePerThread = 100 * kMicrosecond;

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
    if (!seen_.has_position) return seen_.state == State::kBlocked;
    unwind::WalkRequest request{.in_system_call = seen_.in_system_call};
    for (const auto& [number, value] : std::span(seen_.arguments).first(seen_.argument_count)) {
      request.registers.set(number, value);
    }
    request.registers.set(unwind::Registers::kSp, seen_.sp);
    request.registers.set(unwind::Registers::kPc, seen_.pc);
    ProcessSpace space(watcher_.core_.modules, watcher_.core_.output);
    space.require_still(thread_.last_id, cpu_);
    walk_ = watcher_.walker_.walk(request, space);
    return !space.spoiled();
  }

  void keep_wait() {
    auto& wait = thread_.life.last_wait;
    wait.cause = seen_.cause;
    wait.end = seen_.has_position ? stack_end_of(walk_.end) : format::StackEnd::kDenied;
    wait.depth = std::min(walk_.frames.size(), thread_.wait_frames.size());
    std::copy_n(walk_.frames.begin(), wait.depth, thread_.wait_frames.begin());
    wait.seen_at = platform::now();
    if (seen_.refused) note_denial();
  }

  std::optional<int64_t> time_runnable() {
    return switches_ ? std::nullopt : watcher_.inspector_.time_runnable(thread_.last_id);
  }

  std::optional<uint64_t> voluntary_switches() {
    return switches_ ? switches_ : watcher_.inspector_.voluntary_switches(thread_.last_id);
  }

  void write(format::ThreadState state, WaitStack stack, int64_t end_time, int64_t duration) {
    format::Sample sample{
        .thread = thread_.life.key,
        .time = static_cast<uint64_t>(end_time),
        .duration_ns = static_cast<uint64_t>(duration),
        .state = state,
        .end = stack == WaitStack::kBorrowed ? format::StackEnd::kBorrowed : format::StackEnd::kUnsampled};
    if (const auto& wait = thread_.life.last_wait; stack == WaitStack::kLastWait) {
      // Not before any module that its walk has recorded.
      sample.time = std::max(end_time, wait.seen_at);
      sample.end = wait.end;
      sample.frames = thread_.wait_frames.first(wait.depth);
      if (state == format::ThreadState::kBlocked) sample.wait = wait.cause.data();
    }
    if (!watcher_.writer_.write(sample)) watcher_.core_.output.dropped_buffer_full.add();
  }

 private:
  void note_denial() {
    if (watcher_.said_denied_) return;
    watcher_.said_denied_ = true;
    watcher_.core_.output.notice(
        "Waits have no stacks in a process that has changed its user or made itself undumpable: the system does not "
        "tell it where its threads wait.");
  }

  Watcher& watcher_;
  Thread& thread_;
  int64_t cpu_;
  std::optional<uint64_t> switches_;  // Only for a thread that has ended.
  platform::Observation seen_;
  unwind::Walk walk_;
};

Watcher::Watcher(Core& core, platform::ThreadInspector& inspector, ChunkWriter& writer, void* walker_memory)
    : core_(core),
      inspector_(inspector),
      writer_(writer),
      walker_(core.rules, core.settings.max_frames, walker_memory),
      shortest_pause_(std::max(core.settings.interval_ns, kMillisecond)),
      jitter_(core.phase.load()) {}

void Watcher::begin(Thread& thread, const WaitLedger::Reading& start) {
  if (core_.settings.mode != format::Mode::kWall) return;
  thread.life.waits.emplace(start, inspector_.time_runnable(thread.last_id));
}

int64_t Watcher::check(Roster& roster) {
  const int64_t began = platform::now();
  const int64_t cpu_before = platform::own_cpu_time();
  const auto sleeper_pause = static_cast<int64_t>(roster.entries().size()) * kSleeperPausePerThread;
  bool eventful = false;
  for (auto& [thread, next_check] : roster.entries()) {
    if (next_check > began || !thread->life.waits) continue;
    const std::optional<int64_t> cpu = platform::cpu_time(thread->last_id);
    const int64_t now = platform::now();
    if (!cpu || thread->id.load() == 0) continue;
    Observer observer(*this, *thread, *cpu);
    eventful |= thread->life.waits->check(now, *cpu, observer);
    next_check = thread->life.waits->time_asleep() > kLongSleep ? now + sleeper_pause : 0;
  }
  return platform::now() + next_pause(eventful, platform::own_cpu_time() - cpu_before);
}

int64_t Watcher::next_pause(bool eventful, int64_t cost) {
  constexpr uint32_t kMostDoublings = 4;
  quiet_rounds_ = eventful ? 0 : std::min(quiet_rounds_ + 1, kMostDoublings * kQuietRoundsPerDoubling);
  const int64_t relaxed = std::min(shortest_pause_ << quiet_rounds_ / kQuietRoundsPerDoubling, kLongestPause);
  const int64_t pause = std::max({shortest_pause_, relaxed, cost * kPausePerCost});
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
