// SIGNAL-SAFE.
#include "recorder/sampler.h"

#include <algorithm>

#include "platform/clock.h"
#include "platform/memory.h"
#include "recorder/process_space.h"
#include "recorder/thread_lifecycle.h"

namespace strobo::recorder {
namespace {

using Cause = platform::Interrupt::Cause;
constexpr auto kRelaxed = std::memory_order_relaxed;

// Being on the slot's interrupt stack proves whose it is, with no system call.
Thread* interrupted_thread(const Core& core, const platform::Interrupt& interrupt) {
  Thread* thread = core.threads.at(interrupt.cookie);
  if (thread == nullptr) return nullptr;
  const platform::ThreadId id = thread->id.load(std::memory_order_acquire);
  const bool own = id != 0 && (thread->interrupt_stack.contains(reinterpret_cast<uint64_t>(interrupt.context)) ||
                               id == platform::own_thread_id());
  return own && thread->life.armed.load(kRelaxed) ? thread : nullptr;
}

CpuLedger::Weight weigh(Core& core, Thread& thread, const platform::Interrupt& interrupt, int64_t now) {
  constexpr int64_t kAskAgainAfter = 100 * platform::kMillisecond;
  ThreadLife& life = thread.life;
  if (interrupt.cause == Cause::kUserClock || interrupt.cause == Cause::kUserClockFirst) {
    return {life.cpu.on_user_clock(interrupt.origin, core.periods)};
  }
  const bool has_user_clock = life.has_user_clock.load(kRelaxed);
  if (!has_user_clock && !core.user_clocks_refused.load(kRelaxed) &&
      now - life.clock_asked_at.load(kRelaxed) > kAskAgainAfter) {
    life.clock_asked_at.store(now, kRelaxed);
    core.ask_helper(thread, Thread::kGiveClock);
  }
  const int64_t cpu = platform::own_cpu_time();
  // The interrupt that ended the first period may have merged with another, and the clock would then stand for ever.
  if (const int64_t due = life.first_period_ends.load(kRelaxed); has_user_clock && due != 0 && cpu > due) {
    core.ask_helper(thread, Thread::kRepeatClock);
  }
  return life.cpu.on_timer(cpu, interrupt.origin, has_user_clock, core.periods,
                           life.is_main ? nullptr : &core.remainders);
}

unwind::WalkRequest request_for(const ThreadLife& life, const platform::Interrupt& interrupt) {
  constexpr uint64_t kRedZone = 128;
  unwind::WalkRequest request{.own_thread = true};
  platform::read_registers(interrupt, request.registers.values);
  request.registers.known = (1U << unwind::Registers::kCount) - 1;
  const uint64_t sp = request.registers.values[unwind::Registers::kSp];
  if (life.stack.contains(sp)) {
    request.mapped_stack = {sp - std::min(kRedZone, sp % platform::kPageSize), life.stack.high};
  }
  return request;
}

// The clock also counts any time for which the handler was preempted, so the work done is a second bound.
int64_t cost_of(const unwind::Walk& walk, int64_t elapsed) {
  constexpr int64_t kFixed = 20'000, kPerStep = 100, kPerLookup = 20'000;
  return std::min(elapsed, kFixed + static_cast<int64_t>(walk.steps * kPerStep + walk.table_lookups * kPerLookup));
}

void record_stack(Core& core, Thread& thread, const platform::Interrupt& interrupt, int64_t began, int64_t weight) {
  ThreadLife& life = thread.life;
  ProcessSpace space(core.modules, core.output);
  const unwind::Walk walk = life.walker->walk(request_for(life, interrupt), space);
  // After the walk, so that the sample is later than any module that the walk has recorded.
  const int64_t now = platform::now();
  if (life.skipped_ns.load(kRelaxed) != 0) weight += life.skipped_ns.exchange(0, kRelaxed);
  const format::Sample sample{.thread = life.key,
                              .time = static_cast<uint64_t>(now),
                              .duration_ns = static_cast<uint64_t>(weight),
                              .end = stack_end_of(walk.end),
                              .frames = walk.frames,
                              .shared = life.walker_matches_writer ? walk.unchanged : 0};
  life.walker_matches_writer = !space.spoiled() && life.writer.write(sample);
  if (!life.walker_matches_writer) {
    (space.spoiled() ? core.output.dropped_busy : core.output.dropped_buffer_full).add();
    life.dropped_ns.fetch_add(weight, kRelaxed);
  } else if (life.dropped_ns.load(kRelaxed) != 0) {
    const int64_t dropped = life.dropped_ns.exchange(0, kRelaxed);
    if (!write_stackless_cpu(life.writer, thread, now, dropped, format::StackEnd::kUnsampled)) {
      life.dropped_ns.fetch_add(dropped, kRelaxed);
    }
  }
  life.last_sample_at.store(now, kRelaxed);

  const int64_t cost = cost_of(walk, platform::now() - began);
  core.output.handler_ns.add(cost);
  life.cost_limit.charge(cost);
  // Whole periods that passed in here are Strobo's time, not the program's.
  if (cost > core.periods.clock) life.cpu.account(cost - core.periods.clock);
}

}  // namespace

void take_sample(Core& core, const platform::Interrupt& interrupt) {
  if (interrupt.cause == Cause::kNothing) return;
  Thread* thread = interrupted_thread(core, interrupt);
  if (thread == nullptr) return;
  const int64_t began = platform::now();
  const CpuLedger::Weight weight = weigh(core, *thread, interrupt, began);
  if (!weight.belongs_here) {
    write_stackless_cpu(thread->life.writer, *thread, began, weight.ns, format::StackEnd::kUnsampled);
  } else if (weight.ns > 0 && thread->life.cost_limit.allows(weight.ns)) {
    record_stack(core, *thread, interrupt, began, weight.ns);
  } else if (weight.ns > 0) {
    thread->life.skipped_ns.fetch_add(weight.ns, kRelaxed);
    core.output.dropped_backed_off.add();
  }
  if (interrupt.cause == Cause::kUserClockFirst) core.ask_helper(*thread, Thread::kRepeatClock);
}

}  // namespace strobo::recorder
