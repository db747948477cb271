// SIGNAL-SAFE.
#include "recorder/steward.h"

#include <algorithm>
#include <utility>

#include "platform/clock.h"
#include "platform/compiler.h"
#include "platform/memory.h"
#include "recorder/thread_lifecycle.h"

namespace strobo::recorder {
namespace {

using platform::kMillisecond;

// A thread blocks every signal while it starts, and is often named just after.
constexpr uint8_t kEarlyReviews = 3;
constexpr int64_t kEarlyReviewPause = 4 * kMillisecond;

}  // namespace

Steward::Steward(Core& core, platform::ThreadInspector& inspector, void* watcher_memory)
    : core_(core),
      inspector_(inspector),
      clocks_(core),
      cpu_explained_(platform::process_cpu_time() - platform::own_cpu_time()),
      watcher_(core, inspector, outlets_, watcher_memory) {}

void Steward::open(bool has_descriptors) {
  is_on_helper_ = true;
  watcher_.open();
  clocks_.open(has_descriptors);
  for (const Roster::Entry& entry : roster_.entries()) clocks_.give(*entry.thread);
}

void Steward::close() {
  for (const Roster::Entry& entry : roster_.entries()) clocks_.take_back(*entry.thread);
  watcher_.close();
  earlier_cpu_ = helper_cpu();
  is_on_helper_ = false;
}

void Steward::serve_requests() {
  core_.threads.serve_requests([this](Thread& thread, uint32_t requests) { serve(thread, requests); });
  if (!is_on_helper_) outlets_.close();
}

void Steward::serve(Thread& thread, uint32_t requests) {
  ThreadLife& life = thread.life;
  if ((requests & Thread::kEnlist) != 0) roster_.add(thread);
  if ((requests & Thread::kEnlist) != 0 && core_.has_agent() && !hears_of_names()) {
    life.reviews_due = kEarlyReviews;
    has_unsettled_ = true;
  }
  // Another thread's kReview may come when the slot is free, or not yet enlisted.
  if (!thread.place) return;
  if ((requests & Thread::kBegin) != 0 && !life.waits) watcher_.begin(thread, life.begin);
  if ((requests & Thread::kEnd) != 0) {
    dismiss(thread, life.end, true);
    return;
  }
  if ((requests & Thread::kReview) != 0) review(thread);
  if ((requests & Thread::kGiveClock) != 0 && is_on_helper_) clocks_.give(thread);
  if ((requests & Thread::kRepeatClock) != 0) clocks_.repeat(thread);
  thread.answers.ring();
}

void Steward::adopt(Thread& thread, int64_t cpu, int64_t unseen_cpu) {
  ThreadLife& life = thread.life;
  roster_.add(thread);
  life.is_deaf = true;
  life.reviews_due = kEarlyReviews;
  has_unsettled_ = true;
  if (life.sinks.load() == 0) return;
  write_stackless_cpu(core_, outlets_, life.sinks.load(), thread, platform::now(), unseen_cpu);
  watcher_.begin(thread, {platform::now(), cpu, inspector_.voluntary_switches(thread.last_id).value_or(0)});
  review(thread);
}

// A slot is never taken from a thread that lives: its handler may be running on the slot's stack.
void Steward::dismiss_if_gone(Thread& thread) {
  if (platform::cpu_time(thread.last_id)) return;
  // With its id still set and nothing asked, it left without a word.
  if (thread.id.load() != 0 && thread.requests.load() == 0) dismiss(thread, {.time = platform::now()}, false);
}

void Steward::dismiss_the_gone() {
  for (size_t place = roster_.entries().size(); place-- > 0;) dismiss_if_gone(*roster_.entries()[place].thread);
}

void Steward::review_all() {
  for (const Roster::Entry& entry : roster_.entries()) review(*entry.thread);
}

void Steward::forget_sink(size_t index) {
  for (const Roster::Entry& entry : roster_.entries()) entry.thread->life.described_to &= ~sink_bit(index);
  helper_cpu_before_[index] = own_threads_cpu();
  last_ended_[index] = {};
  states_read_at_[index] = states_unread_[index] = 0;
  core_.sink_remainders[index].take_all();
}

int64_t Steward::review_unsettled() {
  has_unsettled_ = false;
  for (const Roster::Entry& entry : roster_.entries()) {
    if (entry.thread->life.reviews_due == 0) continue;
    has_unsettled_ |= --entry.thread->life.reviews_due != 0;
    review(*entry.thread);
  }
  return platform::now() + kEarlyReviewPause;
}

// Follows the thread's name, and with it the filters.
void Steward::review(Thread& thread) {
  ThreadLife& life = thread.life;
  const SinkMask sinks = follow_name(thread);
  const std::optional<int64_t> cpu = thread.id.load() != 0 ? platform::cpu_time(thread.last_id) : std::nullopt;
  if (!cpu) {
    // It is about to be dismissed, and must by then be out of any sink that has closed.
    life.sinks.fetch_and(core_.output.live());
    return;
  }
  count_dropped_scopes(thread);
  const SinkMask sampling = core_.output.sampling(sinks);
  if (sampling != 0) check_hearing(thread, *cpu, sampling);
  const bool arms = sampling != 0 && !life.muted.load() && !life.is_deaf && !core_.signal_lost.load();
  const bool was_armed = life.armed.load();
  if (!arms || life.period.load() != core_.output.shortest_period(sampling)) disarm(thread);
  if (!life.armed.load() || sampling != core_.output.sampling(life.sinks.load())) {
    carry_cpu(core_, thread, outlets_, *cpu, was_armed);
  }
  if (sinks != life.sinks.load()) move_to(thread, sinks, *cpu);
  life.cpu_when_reviewed = *cpu;
  if (arms && !life.armed.load()) {
    arm(core_, thread);
    if (!was_armed) watcher_.resume(thread);
    // Later, since the first clock can take many milliseconds and the program may be waiting for this.
    core_.ask_helper(thread, Thread::kGiveClock);
  }
}

// Returns the sinks that select the thread, having described it to them.
SinkMask Steward::follow_name(Thread& thread) {
  ThreadLife& life = thread.life;
  platform::ThreadName name;
  if (const Annotations* annotations = life.annotations.load()) {
    const platform::Lock lock(core_.membership);
    name = annotations->given_name;
  }
  if (name.view().empty()) name = inspector_.name(thread.last_id).value_or(life.name);
  const bool is_discovered = life.discovered.load();
  const bool changed = name.view() != life.name.view() || is_discovered != life.described_as_discovered;
  life.name = name;
  life.described_as_discovered = is_discovered;
  const SinkMask sinks = core_.output.selecting(name.view(), thread.last_id, life.is_main);
  outlets_.write(core_.output, changed ? sinks | life.described_to : sinks & ~life.described_to,
                 describe_thread(thread));
  join_sinks(core_, thread, sinks & ~life.described_to);
  life.described_to |= sinks;
  return sinks;
}

void Steward::move_to(Thread& thread, SinkMask sinks, int64_t cpu) {
  ThreadLife& life = thread.life;
  const SinkMask before = life.sinks.load();
  const bool watched = core_.output.watching(sinks) != 0;
  if (core_.output.watching(before ^ sinks) != 0) {
    watcher_.look(thread);
    watcher_.finish(thread, platform::now(), platform::cpu_time(thread.last_id).value_or(cpu), std::nullopt);
  }
  life.sinks.store(sinks);
  roster_.entries()[*thread.place] = {&thread, 0, false};
  if (!watched) life.waits.reset();
  if (watched && !life.waits) {
    const uint64_t switches = inspector_.voluntary_switches(thread.last_id).value_or(0);
    watcher_.begin(thread, {platform::now(), platform::cpu_time(thread.last_id).value_or(cpu), switches});
  }
}

// A signal that stays pending would show in the thread's `sigwait`, or end its `ppoll`.
void Steward::check_hearing(Thread& thread, int64_t cpu, SinkMask sinks) {
  constexpr int64_t kRecently = 20 * kMillisecond;
  ThreadLife& life = thread.life;
  if ((core_.has_agent() && !life.discovered.load()) || platform::now() - life.last_sample_at.load() < kRecently) {
    life.is_deaf = false;
    return;
  }
  if (!life.is_deaf && life.armed.load() && cpu == life.cpu_when_reviewed) return;
  const std::optional<bool> accepts = inspector_.accepts_interrupts(thread.last_id);
  life.is_deaf = !accepts.value_or(!life.is_deaf);
  if (!life.is_deaf) {
    life.cpu_when_deaf.reset();
  } else if (!life.cpu_when_deaf) {
    life.cpu_when_deaf = cpu;
    life.reviews_due = kEarlyReviews;
    has_unsettled_ = true;
  } else if (cpu - *life.cpu_when_deaf > kMillisecond) {
    core_.output.notice(Topic::kDeafThread,
                        "A thread was not armed while it blocked Strobo's signal, so that CPU time has no stacks.",
                        sinks);
  }
}

void Steward::disarm(Thread& thread) {
  if (!thread.life.armed.exchange(false)) return;
  thread.life.timer.destroy();
  clocks_.take_back(thread);
}

void Steward::count_dropped_scopes(Thread& thread) {
  Annotations* annotations = thread.life.annotations.load();
  if (annotations == nullptr) return;
  const uint64_t dropped = platform::load_relaxed(annotations->own_work.scopes.dropped);
  core_.output.count(thread.life.sinks.load(), &Sink::dropped_scopes,
                     dropped - std::exchange(annotations->drops_counted, dropped));
}

void Steward::dismiss(Thread& thread, const WaitLedger::Reading& end, bool ended_itself) {
  ThreadLife& life = thread.life;
  Annotations* annotations = life.annotations.load();
  disarm(thread);
  flush_trace(thread, end.time, end.cpu);
  life.sinks.fetch_and(core_.output.live());
  if (ended_itself) {
    watcher_.finish(thread, end.time, end.cpu, end.voluntary_switches);
    if (core_.output.sampling(life.sinks.load()) != 0) settle_cpu(core_, thread, outlets_, end.time, end.cpu);
    for (const size_t index : Sinks(life.sinks.load())) last_ended_[index] = {life.key, end.time};
    const bool has_given_name = annotations != nullptr && !annotations->given_name.view().empty();
    life.name = has_given_name ? annotations->given_name : life.last_name;
    life.described_as_discovered = false;
    outlets_.write(core_.output, life.described_to, describe_thread(thread));
  } else {
    watcher_.flush(thread);
  }
  outlets_.write(core_.output, life.described_to, format::ThreadEnd{life.key, static_cast<uint64_t>(end.time)});
  count_dropped_scopes(thread);
  if (annotations != nullptr) platform::reset_pages(annotations, annotations_size(core_));
  cpu_explained_ += life.cpu.accounted();
  life.outlets.close();
  watcher_.forget(thread);
  roster_.remove(thread);
  core_.threads.release(thread);
}

void Steward::tend() {
  constexpr size_t kSleepersPerRound = 16;
  // With no agent to say so, a thread that sleeps can be renamed unseen.
  const size_t first_sleeper = next_sleeper_ < roster_.entries().size() ? next_sleeper_ : 0;
  next_sleeper_ = first_sleeper + (hears_of_names() ? 0 : kSleepersPerRound);
  for (size_t place = roster_.entries().size(); place-- > 0;) {
    Roster::Entry& entry = roster_.entries()[place];
    const bool has_turn = place >= first_sleeper && place < next_sleeper_;
    if (entry.has_only_slept && !has_turn) continue;
    Thread& thread = *entry.thread;
    ThreadLife& life = thread.life;
    entry.has_only_slept = entry.next_check != 0;
    const std::optional<int64_t> cpu = platform::cpu_time(thread.last_id);
    if (!cpu) {
      entry.has_only_slept = false;
      dismiss_if_gone(thread);
      continue;
    }
    if (thread.id.load() == 0) continue;
    watcher_.flush(thread);
    const bool has_run = *cpu != life.cpu_when_reviewed;
    if (has_run || has_turn) review(thread);
    if (has_run && life.is_main && (core_.output.open() & sink_bit(kSessionSink)) != 0) leave_handover(core_, *cpu);
  }
  core_.modules.sweep(core_.output);
  flush_traces();
  write_health();
}

}  // namespace strobo::recorder
