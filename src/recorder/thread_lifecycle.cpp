// SIGNAL-SAFE.
#include "recorder/thread_lifecycle.h"

#include <utility>

#include "platform/clock.h"
#include "platform/memory.h"

namespace strobo::recorder {
namespace {

// Steps of the golden ratio spread the threads' first samples evenly over a period, from a random start.
int64_t next_part_of(Core& core, int64_t period) {
  constexpr uint64_t kGoldenStep = 0x9e3779b97f4a7c15;
  constexpr int kFractionBits = 16;
  const uint64_t phase = core.phase.fetch_add(kGoldenStep, std::memory_order_relaxed);
  return period * static_cast<int64_t>(phase >> (64 - kFractionBits)) >> kFractionBits;
}

}  // namespace

Thread* enrol_thread(Core& core, const ThreadOrigin& origin) {
  Thread* thread = core.threads.acquire(core.settings.max_frames);
  if (thread == nullptr) return nullptr;
  ThreadLife& life = thread->life;
  life.key = core.last_thread_key.fetch_add(1, std::memory_order_relaxed) + 1;
  life.is_main = origin.id == core.main_thread;
  life.discovered.store(life.described_as_discovered = origin.discovered);
  life.stack = origin.stack;
  life.started_at = platform::now();
  life.walker.emplace(core.rules, core.settings.max_frames, thread->walker_memory);
  life.cpu.start_at(origin.cpu_accounted);
  life.name = origin.name;
  // The thread that forked keeps its labels and its name.
  if (Annotations* kept = thread->annotation_memory; kept != nullptr && kept->thread != nullptr) {
    life.annotations.store(kept);
    if (!kept->given_name.view().empty()) life.name = kept->given_name;
  }
  thread->last_id = origin.id;
  life.described_to = core.output.selecting(life.name.view(), origin.id, life.is_main);
  join_sinks(core, *thread, life.described_to);
  life.sinks.store(life.described_to);
  life.outlets.write(core.output, life.described_to, describe_thread(*thread));
  core.threads.publish(*thread, origin.id);
  return thread;
}

format::Thread describe_thread(const Thread& thread) {
  return {.key = thread.life.key,
          .tid = static_cast<uint32_t>(thread.last_id),
          .time = static_cast<uint64_t>(thread.life.started_at),
          .named_at = static_cast<uint64_t>(platform::now()),
          .is_main = thread.life.is_main,
          .discovered = thread.life.described_as_discovered,
          .name = thread.life.name.view()};
}

void join_sinks(Core& core, Thread& thread, SinkMask sinks) {
  for (const size_t index : Sinks(sinks)) {
    // Not from Core::phase, whose even spread needs each step to go to a first period.
    const uint64_t scrambled = (platform::now() + index) * 0x9e3779b97f4a7c15 >> 1;
    thread.life.feeds[index].credit.store(static_cast<int64_t>(scrambled) % core.output[index].period.load());
    thread.life.feeds[index].dropped_ns.store(0);
    thread.life.feeds[index].balance.store(0);
  }
}

void arm(Core& core, Thread& thread) {
  ThreadLife& life = thread.life;
  const int64_t period = core.output.shortest_period(core.output.sampling(life.sinks.load()));
  life.period.store(period);
  life.first_period = 1 + next_part_of(core, period);
  life.armed.store(true);
  if (core.settings.source == format::Source::kThread) return;
  if (!life.timer.exists()) life.timer.create(thread.last_id, thread.cookie);
  // Where the tick is the limit, the very first one must count, or short threads would get too few.
  life.timer.start(core.tick > period ? 1 : life.first_period, period);
}

size_t annotations_size(const Core& core) {
  return platform::round_up(sizeof(Annotations), platform::kPageSize) +
         platform::round_up(unwind::Walker::memory_needed(core.settings.max_frames), platform::kPageSize);
}

bool write_stackless_cpu(Core& core, Outlets& outlets, SinkMask sinks, const Thread& thread, int64_t time, int64_t ns,
                         format::StackEnd why) {
  const format::Sample sample{.thread = thread.life.key,
                              .time = static_cast<uint64_t>(time),
                              .duration_ns = static_cast<uint64_t>(ns),
                              .end = why};
  bool written = true;
  for (const size_t index : Sinks(ns > 0 ? core.output.sampling(sinks) : 0)) {
    written &= outlets.to(core.output, index).write(sample);
  }
  return written;
}

void carry_cpu(Core& core, Thread& thread, Outlets& outlets, int64_t cpu, bool was_armed) {
  ThreadLife& life = thread.life;
  const int64_t owed = life.cpu.settle(cpu) + life.cost_limit.take_all_skipped();
  life.cpu.start_at(cpu);
  const int64_t chance = was_armed ? 2 * core.periods_of(thread).timer : 0;
  for (const size_t index : Sinks(core.output.sampling(life.sinks.load()))) {
    Feed& feed = life.feeds[index];
    const int64_t due = std::max<int64_t>(feed.balance.fetch_add(owed) + owed - chance, 0);
    feed.balance.fetch_sub(due);
    write_stackless_cpu(core, outlets, sink_bit(index), thread, platform::now(), due + feed.dropped_ns.exchange(0));
  }
}

void spread_remainders(Core& core) {
  const int64_t total = core.remainders.take_all();
  for (const size_t index : Sinks(core.output.sampling(core.output.live()))) core.sink_remainders[index].add(total);
}

void settle_cpu(Core& core, Thread& thread, Outlets& outlets, int64_t time, int64_t cpu) {
  constexpr int64_t kMostTicksPooled = 16;
  ThreadLife& life = thread.life;
  const Periods periods = core.periods_of(thread);
  int64_t unsampled = life.cost_limit.take_all_skipped();
  int64_t remainder = life.cpu.settle(cpu);
  // Only what is left to chance is shared with other threads: up to half a period, or all of a thread that was short.
  if (cpu > 4 * periods.timer && remainder > periods.clock / 2) unsampled += std::exchange(remainder, 0);
  const auto pool = [&](CpuRemainders& remainders) {
    const bool is_beyond_chance =
        remainder > 2 * periods.timer || remainders.total() > kMostTicksPooled * periods.timer;
    remainders.add(is_beyond_chance ? std::min<int64_t>(remainder, 0) : std::max(remainder, -2 * periods.clock));
    return is_beyond_chance ? std::max<int64_t>(remainder, 0) : 0;
  };
  const bool shares = core.shares_remainders(thread);
  if (shares) unsampled += pool(core.remainders);
  for (const size_t index : Sinks(core.output.sampling(life.sinks.load()))) {
    Feed& feed = life.feeds[index];
    core.sink_remainders[index].add(feed.balance.exchange(0));
    const int64_t own = feed.dropped_ns.exchange(0) + (shares ? 0 : pool(core.sink_remainders[index]));
    write_stackless_cpu(core, outlets, sink_bit(index), thread, time, unsampled + own);
  }
}

// A process that ends between two samples is overpaid as often as not. The session evens that out over many.
void settle_process(Core& core, const Thread& thread, Outlets& outlets) {
  spread_remainders(core);
  int64_t balance = core.sink_remainders[kSessionSink].take_all();
  const int64_t most = 16 * core.periods_of(thread).timer;
  balance += std::clamp(core.session->cpu_balance.exchange(0), -most, most);
  if (balance < 0) core.session->cpu_balance.fetch_add(balance);
  write_stackless_cpu(core, outlets, sink_bit(kSessionSink), thread, platform::now(), balance);
}

void leave_handover(Core& core, int64_t cpu) {
  SharedSession::Handover& handover = core.session->handovers[core.pid % core.session->handovers.size()];
  handover.cpu_ns.store(cpu);
  handover.pid.store(core.pid);
}

int64_t take_handover(Core& core, int64_t cpu) {
  SharedSession::Handover& handover = core.session->handovers[core.pid % core.session->handovers.size()];
  uint32_t pid = core.pid;
  return handover.pid.compare_exchange_strong(pid, 0) ? std::clamp<int64_t>(handover.cpu_ns.load(), 0, cpu) : 0;
}

}  // namespace strobo::recorder
