// SIGNAL-SAFE.
#include "recorder/sampler.h"

#include <algorithm>
#include <cstring>

#include "platform/clock.h"
#include "platform/memory.h"
#include "recorder/feeds.h"
#include "recorder/process_space.h"
#include "recorder/thread_lifecycle.h"

namespace strobo::recorder {
namespace {

using Cause = platform::Interrupt::Cause;
constexpr auto kRelaxed = std::memory_order_relaxed;

bool is_on(platform::StackBounds stack, const platform::Interrupt& interrupt) {
  return stack.contains(reinterpret_cast<uint64_t>(interrupt.context));
}

// Being on the slot's interrupt stack proves whose it is, with no system call.
Thread* interrupted_thread(const Core& core, const platform::Interrupt& interrupt) {
  Thread* thread = core.threads.at(interrupt.cookie);
  if (thread == nullptr) return nullptr;
  const platform::ThreadId id = thread->id.load(std::memory_order_acquire);
  const bool own = id != 0 && (is_on(thread->interrupt_stack, interrupt) || id == platform::own_thread_id());
  return own && thread->life.armed.load(kRelaxed) ? thread : nullptr;
}

CpuLedger::Weight weigh(Core& core, Thread& thread, const platform::Interrupt& interrupt, int64_t now) {
  const Periods periods = core.periods_of(thread);
  constexpr int64_t kAskAgainAfter = 100 * platform::kMillisecond;
  ThreadLife& life = thread.life;
  if (interrupt.cause == Cause::kUserClock || interrupt.cause == Cause::kUserClockFirst) {
    return {life.cpu.on_user_clock(interrupt.origin, periods)};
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
  return life.cpu.on_timer(cpu, interrupt.origin, has_user_clock, periods,
                           life.is_main || !core.shares_remainders(thread) ? nullptr : &core.remainders);
}

unwind::WalkRequest request_for(platform::StackBounds stack, const platform::Interrupt& interrupt) {
  constexpr uint64_t kRedZone = 128;
  unwind::WalkRequest request{.own_thread = true};
  platform::read_registers(interrupt, request.registers.values);
  request.registers.known = unwind::Registers::kAll;
  const uint64_t sp = request.registers.values[unwind::Registers::kSp];
  if (stack.contains(sp)) {
    request.mapped_stack = {sp - std::min(kRedZone, sp % platform::kPageSize), stack.high};
  }
  return request;
}

// The clock also counts any time for which the handler was preempted, so the work done is a second bound.
int64_t cost_of(const unwind::Walk& walk, const WovenStack& stack, size_t stack_copies, int64_t elapsed) {
  constexpr int64_t kFixed = 20'000, kPerStep = 100, kPerLookup = 20'000, kPerCopy = 10'000;
  if (stack.ends != nullptr) stack_copies += stack.frames.size();  // A runtime's callback may make one for each.
  const size_t work = walk.steps * kPerStep + walk.table_lookups * kPerLookup + stack_copies * kPerCopy;
  return std::min(elapsed, kFixed + static_cast<int64_t>(work));
}

// A stack whose bounds are not known may be of any depth.
CostLimit::Depth depth_of(const unwind::WalkRequest& request) {
  constexpr uint64_t kMostShallowBytes = 64 << 10;
  const uint64_t bytes = request.mapped_stack.end - request.mapped_stack.start;
  return bytes != 0 && bytes <= kMostShallowBytes ? CostLimit::kShallow : CostLimit::kDeep;
}

void record_stack(Core& core, Thread& thread, const platform::Interrupt& interrupt, int64_t began, int64_t weight) {
  ThreadLife& life = thread.life;
  const unwind::WalkRequest request = request_for(life.stack, interrupt);
  const CostLimit::Depth depth = depth_of(request);
  if (!life.cost_limit.allows(depth, weight)) {
    return core.output.count(core.output.sampling(life.sinks.load()), &Sink::dropped_backed_off);
  }
  weight += life.cost_limit.take_skipped(depth);
  const SinkMask sinks = core.output.sampling(life.sinks.load(std::memory_order_acquire));
  Weights weights;
  const SinkMask due = share_out(core.output, life, sinks, weight, weights);
  const bool walks = core.output.having(due, STROBO_FEATURE_STACKS) != 0;

  ProcessSpace space(core.modules, core.output);
  unwind::Walk walk{.frames = {&request.registers.values[unwind::Registers::kPc], 1}};
  Annotations* annotations = life.annotations.load(kRelaxed);
  WovenStack stack{walk.frames};
  if (walks) {
    walk = life.walker->walk(request, space);
    stack = thread.handler_weaver.weave(walk, *life.walker, annotations != nullptr ? &annotations->fiber() : nullptr,
                                        true, core.settings.max_frames);
    follow_walk(life, sinks, stack);
  } else if (unwind::ModuleTables module; core.output.having(due, STROBO_FEATURE_LEAF) != 0) {
    space.find_module(walk.frames[0], module);
  }
  // After the walk, so that the sample is later than any module that the walk has recorded.
  const int64_t now = platform::now();
  format::Sample sample{.thread = life.key,
                        .time = static_cast<uint64_t>(now),
                        .end = walks ? stack_end_of(walk.end) : format::StackEnd::kNotWalked,
                        .frames = stack.frames};
  if (annotations != nullptr) {
    const NativeStack native{&*life.walker, walks ? walk.frames.size() : 0, life.stack, stack.ends};
    annotations->describe(sample, read_scopes(annotations->scopes(), native, annotations->for_handler), now);
  }
  for (const size_t index : Sinks(due)) {
    sample.duration_ns = weights[index];
    deliver(core, thread, index, sample, space.spoiled());
  }
  life.last_sample_at.store(now, kRelaxed);

  const int64_t cost = cost_of(walk, stack, space.stack_copies(), platform::now() - began);
  core.output.count(sinks, &Sink::handler_ns, cost);
  life.cost_limit.charge(depth, cost);
  // Whole periods that passed in here are Strobo's time, not the program's.
  if (const int64_t period = life.period.load(kRelaxed); cost > period) life.cpu.account(cost - period);
}

[[gnu::noinline]] void sample_thread(Core& core, Thread& thread, const platform::Interrupt& interrupt) {
  ThreadLife& life = thread.life;
  const int64_t began = platform::now();
  const CpuLedger::Weight weight = weigh(core, thread, interrupt, began);
  if (!weight.belongs_here) {
    write_stackless_cpu(core, life.outlets, life.sinks.load(), thread, began, weight.ns);
  } else if (weight.ns > 0) {
    record_stack(core, thread, interrupt, began, weight.ns);
  }
  if (interrupt.cause == Cause::kUserClockFirst) core.ask_helper(thread, Thread::kRepeatClock);
}

void answer_probe(Core& core, ProbeSlot& probe, const platform::Interrupt& interrupt) {
  const platform::ThreadId id = platform::own_thread_id();
  if (!probe.begin_answer(id)) return;
  bool is_good = false;
  platform::run_in_handler(interrupt, probe.stack, [&] {
    const Thread* thread = core.threads.guess(id);
    ProcessSpace space(core.modules, core.output);
    probe.walk =
        probe.walker->walk(request_for(thread ? thread->life.stack : platform::StackBounds{}, interrupt), space);
    is_good = !space.spoiled();
  });
  probe.end_answer(id, is_good);
}

}  // namespace

void take_sample(Core& core, const platform::Interrupt& interrupt) {
  if (interrupt.cause == Cause::kNothing) return;
  if (const size_t index = interrupt.cookie - kFirstProbeCookie; index < kProbes) {
    answer_probe(core, core.probes[index], interrupt);
  } else if (Thread* thread = interrupted_thread(core, interrupt)) {
    if (is_on(thread->interrupt_stack, interrupt)) return sample_thread(core, *thread, interrupt);
    // The stack that the kernel chose may have little more room than its own frame took.
    platform::run_in_handler(interrupt, thread->interrupt_stack, [&] { sample_thread(core, *thread, interrupt); });
  }
}

}  // namespace strobo::recorder
