#include "recorder/suspension/watcher.h"

#include <algorithm>
#include <array>
#include <utility>

#include "format/block.h"
#include "platform/clock.h"
#include "platform/compiler.h"
#include "platform/memory.h"
#include "recorder/feeds.h"
#include "recorder/last_wait.h"
#include "recorder/sampler.h"

namespace strobo::recorder {
namespace {

using platform::kMicrosecond;
using platform::kMillisecond;
using Doing = platform::ThreadHandle::State;

// Blocked time is written in growing pieces, so that a process which is killed while it waits loses little.
constexpr int64_t kFirstPiece = 10 * kMillisecond, kLargestPiece = 400 * kMillisecond;

// A long sleeper is looked at less often the more threads there are, which bounds what all of them cost.
constexpr int64_t kLongSleep = 50 * kMillisecond;
constexpr int64_t kSleeperPausePerThread = 200 * kMicrosecond;

constexpr size_t kMarkedBytes = 4096;

uint64_t mark_of(format::Bytes stack, const strobo_scope_stack* scopes) {
  const uint64_t mark = format::checksum(stack);
  if (scopes == nullptr) return mark;
  const size_t size = std::min<size_t>(platform::load_relaxed(scopes->top), sizeof scopes->entries);
  return mark << 32 |
         format::checksum({reinterpret_cast<const uint8_t*>(scopes), offsetof(strobo_scope_stack, entries) + size});
}

// A thread in a system call may be working there or waiting. If the system will not say, its CPU clock does.
bool works_in(const platform::SystemCall& call, Doing state, bool is_owed_cpu) {
  if (state == Doing::kOnOrWaitingForCore) return is_owed_cpu || !call.only_waits;
  return state == Doing::kUnknown && is_owed_cpu && !call.only_waits;
}

}  // namespace

// Nothing interrupts a thread here.
void take_sample(Core& /*core*/, const platform::Interrupt& /*interrupt*/) {}

size_t Watcher::memory_needed(size_t max_frames) {
  return sizeof(Sighting) * ThreadRegistry::kMaxThreads + unwind::Walker::memory_needed(max_frames);
}

Watcher::Watcher(Core& core, platform::ThreadInspector& /*inspector*/, Outlets& outlets, void* memory)
    : core_(core),
      outlets_(outlets),
      sightings_(static_cast<Sighting*>(memory)),
      spare_walker_(core.rules, core.settings.max_frames, sightings_ + ThreadRegistry::kMaxThreads),
      snapshot_(core) {}

// The only place where Strobo spins, and only for a sink that has asked for it.
void Watcher::sleep(uint32_t rung, int64_t deadline) const {
  const int64_t reach = platform::timer_reach();
  bool spins = false;
  for (const size_t index : Sinks(core_.output.live())) {
    const Settings& settings = core_.output[index].settings;
    spins |= settings.precise && settings.interval_ns < reach;
  }
  if (!spins) return core_.doorbell.wait(rung, deadline);
  while (core_.doorbell.rung() == rung && platform::now() < deadline) {
  }
}

void Watcher::begin(Thread& thread, const WaitLedger::Reading& start) {
  Sighting& seen = sighting_of(thread);
  seen = {.handle = seen.handle, .looked_at = std::max(seen.looked_at, start.time)};
}

void Watcher::forget(Thread& thread) {
  sighting_of(thread).handle.close();
  sighting_of(thread) = {};
}

int64_t Watcher::check(Roster& roster) {
  const int64_t period = core_.output.shortest_period(core_.output.sampling(core_.output.live()));
  if (period == platform::kNever) return platform::kNever;
  round_before_ = std::exchange(round_at_, platform::now());
  const auto sleeper_pause = static_cast<int64_t>(roster.entries().size()) * kSleeperPausePerThread;

  for (auto& [thread, next_check, has_only_slept] : roster.entries()) {
    Sighting& seen = sighting_of(*thread);
    if (std::max(next_check, seen.next_look) <= round_at_ + period / 2) {
      look(*thread);
      const auto& wait = thread->life.last_wait;
      const bool sleeps_on = seen.is_waiting && wait.still_at - wait.seen_at > kLongSleep;
      next_check = sleeps_on ? round_at_ + sleeper_pause : 0;
      has_only_slept &= sleeps_on;
    }
  }
  // On a grid. A round that overruns skips ticks, and the next samples stand for them.
  const int64_t now = platform::now();
  if (next_round_ > now + period || next_round_ == 0) next_round_ = now;
  if (next_round_ <= now) next_round_ += ((now - next_round_) / period + 1) * period;
  return next_round_;
}

void Watcher::look(Thread& thread) {
  Sighting& seen = sighting_of(thread);
  if (!thread.life.armed.load() || thread.id.load() == 0) return;
  if (!seen.handle.is_open() && !seen.handle.open(thread.last_id)) return;
  const std::optional<platform::ThreadHandle::Reading> reading = seen.handle.read();
  if (!reading) return;
  const int64_t now = platform::now();
  if (seen.looked_at == 0) seen.looked_at = now;
  seen.next_look = now + thread.life.period.load();

  if (stands_still(thread, *reading)) {
    seen.ledger.on_standing_still(now - seen.looked_at);
    seen.was_resumed = false;
    if (seen.is_waiting) thread.life.last_wait.still_at = now;
  } else if (!sample(thread, now, reading->cpu)) {
    return core_.output.count(core_.output.sampling(thread.life.sinks.load()), &Sink::dropped_busy);
  }
  seen.looked_at = now;
  seen.reading = *reading;
  const int64_t asleep = now - thread.life.last_wait.seen_at;
  write_off_core(thread, seen.is_waiting ? std::clamp(asleep / 4, kFirstPiece, kLargestPiece) : kMillisecond);
}

// A thread that has not run is not suspended.
bool Watcher::stands_still(const Thread& thread, const platform::ThreadHandle::Reading& reading) const {
  const Sighting& seen = sighting_of(thread);
  if (seen.is_waiting && !seen.mark) return false;
  if (reading.progress && reading.progress == seen.reading.progress) return true;
  const bool may_be_still = reading.progress ? seen.was_resumed && seen.handle.state() != Doing::kOnOrWaitingForCore
                                             : reading.cpu == seen.reading.cpu;
  if (!seen.is_waiting || !may_be_still) return false;

  // Had it left its wait, its next calls would have changed these bytes.
  std::array<uint8_t, kMarkedBytes> bytes;
  const size_t size = platform::read_memory(seen.marked.start, bytes.data(), seen.marked.end - seen.marked.start);
  Annotations* annotations = thread.life.annotations.load();
  return size != 0 &&
         seen.mark == mark_of({bytes.data(), size}, annotations != nullptr ? &annotations->scopes() : nullptr);
}

// False if the thread could not be suspended. Its next sample then stands for this time too.
bool Watcher::sample(Thread& thread, int64_t now, int64_t cpu) {
  ThreadLife& life = thread.life;
  Sighting& seen = sighting_of(thread);
  const Output& output = core_.output;
  const SinkMask sinks = output.sampling(life.sinks.load());
  const bool is_watched = output.watching(sinks) != 0;
  const int64_t owed = cpu - life.cpu.accounted();
  const Doing state = seen.handle.state();
  seen.marked = {};
  seen.mark.reset();
  if (state == Doing::kWaiting && !is_watched) {
    on_waiting(thread, {}, {}, now, owed);
    seen.mark = 0;  // No stack is kept, so none can be out of date.
    return true;
  }

  Annotations* annotations = life.annotations.load();
  const bool walks = output.having(sinks, STROBO_FEATURE_STACKS) != 0;
  if (!snapshot_.take(seen.handle, {walks, annotations, &thread.handler_weaver, &spare_walker_})) return false;
  seen.was_resumed = true;
  core_.output.count(sinks, &Sink::handler_ns, snapshot_.pause());
  // A thread is stopped for at most a quarter of its time, however large its stack.
  const StackCopy& copy = snapshot_.stack();
  const uint64_t copied = copy.range.end - copy.range.start;
  seen.next_look = std::max(seen.next_look, now + static_cast<int64_t>(copied));

  std::optional<platform::SystemCall> call =
      platform::system_call_at(snapshot_.registers().values[unwind::Registers::kPc]);
  if (snapshot_.was_suspended()) call = {{"suspended"}, true};
  const bool waits = call && (snapshot_.was_suspended() || !works_in(*call, state, owed > core_.tick));
  const Found found = unwind(thread, walks);
  if (!waits) {
    on_running(thread, found, now, owed);
    return true;
  }
  on_waiting(thread, found.is_spoiled ? Found{} : found, call->name, now, owed);
  life.last_wait.still_at = snapshot_.taken_at();
  seen.marked = {copy.range.start, copy.range.start + std::min<uint64_t>(copied, kMarkedBytes)};
  if (!found.is_spoiled) {
    seen.mark = mark_of({copy.bytes, seen.marked.end - seen.marked.start}, snapshot_.scopes());
  }
  return true;
}

Watcher::Found Watcher::unwind(Thread& thread, bool walks) {
  ThreadLife& life = thread.life;
  Found found{.stack = {{&snapshot_.registers().values[unwind::Registers::kPc], 1}},
              .end = format::StackEnd::kNotWalked};
  size_t depth = 0;
  if (walks) {
    const auto [walk, is_spoiled, has_passing_code] = snapshot_.walk(*life.walker);
    found.stack = thread.handler_weaver.weave_with(snapshot_.scripts(), walk, *life.walker, core_.settings.max_frames);
    found.end = stack_end_of(walk.end);
    found.is_spoiled = is_spoiled || (has_passing_code && snapshot_.has_code_gone());
    depth = walk.frames.size();
    follow_walk(life, core_.output.sampling(life.sinks.load()), found.stack);
  } else if (unwind::ModuleTables module; core_.output.having(life.sinks.load(), STROBO_FEATURE_LEAF) != 0) {
    ProcessSpace(core_.modules, core_.output).find_module(found.stack.frames[0], module);
  }
  if (snapshot_.scopes() != nullptr) {
    found.scopes = read_scopes(*snapshot_.scopes(), {&*life.walker, depth, life.stack, found.stack.ends}, scopes_);
  }
  return found;
}

void Watcher::on_running(Thread& thread, const Found& found, int64_t now, int64_t owed) {
  ThreadLife& life = thread.life;
  Sighting& seen = sighting_of(thread);
  int64_t elapsed = now - seen.looked_at;
  if (seen.is_waiting) {
    // A sleeper that was passed over has most likely slept until about now.
    const int64_t awake = std::min(elapsed, std::max({owed, life.period.load(), round_at_ - round_before_}));
    seen.ledger.on_standing_still(elapsed - std::exchange(elapsed, awake));
    seen.looked_at = now - awake;
    write_off_core(thread, 1);
    seen.is_waiting = false;
  }
  const int64_t weight = seen.ledger.on_running(elapsed, owed, clocks_of(thread));
  if (weight == 0) return;
  life.cpu.account(weight);

  // After the walk, so that the sample is later than any module that the walk has recorded.
  const int64_t time = platform::now();
  format::Sample sample{
      .thread = life.key, .time = static_cast<uint64_t>(time), .end = found.end, .frames = found.stack.frames};
  if (const Annotations* annotations = life.annotations.load())
    annotations->describe(sample, found.scopes, snapshot_.taken_at());
  Weights weights;
  for (const size_t index :
       Sinks(share_out(core_.output, life, core_.output.sampling(life.sinks.load()), weight, weights))) {
    sample.duration_ns = weights[index];
    deliver(core_, thread, index, sample, found.is_spoiled);
  }
  life.last_sample_at.store(time, std::memory_order_relaxed);
}

void Watcher::on_waiting(Thread& thread, const Found& found, const std::array<char, 24>& cause, int64_t now,
                         int64_t owed) {
  Sighting& seen = sighting_of(thread);
  const int64_t elapsed = now - seen.looked_at;
  // Between two waits, there is no telling which had the time since the last look.
  const int64_t earlier = seen.is_waiting ? elapsed / 2 : 0;
  seen.ledger.on_standing_still(earlier);
  seen.looked_at += earlier;
  write_off_core(thread, 1);

  const int64_t missed = seen.ledger.on_waiting(elapsed - earlier, owed, clocks_of(thread));
  thread.life.cpu.account(missed);
  write_stackless_cpu(core_, outlets_, thread.life.sinks.load(), thread, now, missed);
  keep_last_wait(thread, found.stack.frames, found.end, found.scopes, cause);
  seen.is_waiting = true;
}

// Up to the last look, if that is at least so much.
void Watcher::write_off_core(Thread& thread, int64_t least) {
  Sighting& seen = sighting_of(thread);
  if (seen.ledger.off_core() < least) return;
  recorder::write_off_core(
      core_.output, outlets_, reduced_scopes_, thread,
      {seen.is_waiting ? format::ThreadState::kBlocked : format::ThreadState::kRunnable,
       seen.is_waiting ? WaitStack::kLastWait : WaitStack::kBorrowed, seen.looked_at, seen.ledger.take_off_core()});
}

void Watcher::flush(Thread& thread) { write_off_core(thread, sighting_of(thread).is_waiting ? 1 : kMillisecond); }

// What the thread has run since the last look is settled with its CPU time.
void Watcher::finish(Thread& thread, int64_t time, int64_t cpu, std::optional<uint64_t> /*voluntary_switches*/) {
  Sighting& seen = sighting_of(thread);
  if (seen.is_waiting && time > seen.looked_at) {
    seen.ledger.on_standing_still(std::max<int64_t>(time - seen.looked_at - (cpu - seen.reading.cpu), 0));
    seen.looked_at = time;
  }
  write_off_core(thread, 1);
}

}  // namespace strobo::recorder
