// SIGNAL-SAFE.
#include "recorder/thread_lifecycle.h"

#include <utility>

#include "platform/clock.h"
#include "recorder/thread_filter.h"

namespace strobo::recorder {
namespace {

// Steps of the golden ratio spread the threads' first samples evenly over a period, from a random start.
int64_t next_first_period(Core& core) {
  constexpr uint64_t kGoldenStep = 0x9e3779b97f4a7c15;
  constexpr int kFractionBits = 16;
  const uint64_t phase = core.phase.fetch_add(kGoldenStep, std::memory_order_relaxed);
  return 1 + (core.periods.clock * static_cast<int64_t>(phase >> (64 - kFractionBits)) >> kFractionBits);
}

}  // namespace

Thread* enrol_thread(Core& core, const ThreadOrigin& origin) {
  Thread* thread = core.threads.acquire(core.settings.max_frames);
  if (thread == nullptr) return nullptr;
  ThreadLife& life = thread->life;
  life.key = core.last_thread_key.fetch_add(1, std::memory_order_relaxed) + 1;
  life.is_main = static_cast<uint32_t>(origin.id) == core.pid;
  life.discovered = origin.discovered;
  life.stack = origin.stack;
  life.started_at = platform::now();
  life.writer = core.output.writer();
  life.walker.emplace(core.rules, core.settings.max_frames, thread->walker_memory);
  life.cpu.start_at(origin.cpu_accounted);
  life.name = origin.name;
  life.first_period = next_first_period(core);
  if (core.settings.source != format::Source::kThread) life.timer.create(origin.id, thread->cookie);
  thread->last_id = origin.id;
  life.selected = is_selected(core, *thread);
  life.was_selected.store(life.selected);
  if (life.selected) life.writer.write(describe_thread(*thread, life.name));
  core.threads.publish(*thread, origin.id);
  return thread;
}

bool is_selected(const Core& core, const Thread& thread) {
  return filter_selects(core.settings.threads.data(), thread.life.name.view(), thread.last_id, thread.life.is_main);
}

format::Thread describe_thread(const Thread& thread, const platform::ThreadName& name) {
  return {.key = thread.life.key,
          .tid = static_cast<uint32_t>(thread.last_id),
          .time = static_cast<uint64_t>(thread.life.started_at),
          .named_at = static_cast<uint64_t>(platform::now()),
          .is_main = thread.life.is_main,
          .discovered = thread.life.discovered,
          .name = name.view()};
}

// Where the tick is the limit, the very first one must count, or short threads would get too few.
void start_timer(const Core& core, Thread& thread) {
  const bool tick_is_limit = core.periods.timer > core.periods.clock;
  thread.life.timer.start(tick_is_limit ? 1 : thread.life.first_period, core.periods.clock);
}

bool write_stackless_cpu(ChunkWriter& writer, const Thread& thread, int64_t time, int64_t ns, format::StackEnd why) {
  return ns <= 0 || writer.write(format::Sample{.thread = thread.life.key,
                                                .time = static_cast<uint64_t>(time),
                                                .duration_ns = static_cast<uint64_t>(ns),
                                                .end = why});
}

void settle_cpu(Core& core, Thread& thread, ChunkWriter& writer, int64_t time, int64_t cpu) {
  constexpr int64_t kMostTicksPooled = 16;
  ThreadLife& life = thread.life;
  int64_t unsampled = life.skipped_ns.exchange(0) + life.dropped_ns.exchange(0);
  int64_t remainder = life.cpu.settle(cpu);
  // Only what is left to chance is shared with other threads: up to half a period, or all of a thread that was short.
  if (cpu > 4 * core.periods.timer && remainder > core.periods.clock / 2) unsampled += std::exchange(remainder, 0);
  if (remainder > 2 * core.periods.timer || core.remainders.total() > kMostTicksPooled * core.periods.timer) {
    unsampled += std::max<int64_t>(remainder, 0);
    core.remainders.add(std::min<int64_t>(remainder, 0));
  } else {
    core.remainders.add(std::max(remainder, -2 * core.periods.clock));
  }
  write_stackless_cpu(writer, thread, time, unsampled, format::StackEnd::kUnsampled);
}

// A process that ends between two samples is overpaid as often as not. The session evens that out over many.
void settle_process(Core& core, const Thread& thread, ChunkWriter& writer) {
  const int64_t most = 16 * core.periods.timer;
  const int64_t balance = core.remainders.take_all() + std::clamp(core.session->cpu_balance.exchange(0), -most, most);
  if (balance < 0) core.session->cpu_balance.fetch_add(balance);
  write_stackless_cpu(writer, thread, platform::now(), balance, format::StackEnd::kUnsampled);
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
