// The threads' part of recorder.h. SIGNAL-SAFE.
#include "platform/clock.h"
#include "platform/memory.h"
#include "platform/text_buffer.h"
#include "recorder/instance.h"
#include "recorder/recorder.h"
#include "recorder/thread_lifecycle.h"

namespace strobo::recorder {
namespace {

using platform::kMillisecond;

// Never for long: the helper may be starved, or stopped by a debugger.
void await_answer(Thread& thread, uint32_t answers, int64_t patience) {
  core->doorbell.ring();
  helper->stand_in_if_absent();
  thread.answers.wait_until([&] { return thread.answers.rung() != answers; }, platform::now() + patience);
}

void await_review(Thread& thread) {
  const uint32_t answers = thread.answers.rung();
  core->threads.post(thread, Thread::kReview);
  await_answer(thread, answers, platform::kSecond);
}

// The helper serves requests before each of its rounds. Waking it costs more than a short thread's whole life, so
// unless a clock is at stake that is done only now and then, which bounds the slots that wait for it.
bool is_worth_waking_helper(const Thread& thread) {
  constexpr uint32_t kThreadsPerAlert = 16;
  return !core->user_clocks_refused.load() || thread.life.key % kThreadsPerAlert == 0;
}

void alert_helper(bool wakes) {
  if (wakes) core->doorbell.ring();
  helper->stand_in_if_absent();
}

WaitLedger::Reading own_reading() {
  const bool watched = core->output.watching(core->output.live()) != 0;
  return {platform::now(), platform::own_cpu_time(), watched ? platform::own_voluntary_switches() : 0};
}

// Under Core::membership.
Thread* enrol_self(const Beginning& beginning) {
  const int64_t cpu = beginning.is_new ? 0 : platform::own_cpu_time();
  Thread* thread = enrol_thread(*core, {.id = platform::own_thread_id(),
                                        .name = platform::own_thread_name(),
                                        .stack = beginning.stack,
                                        .cpu_accounted = cpu});
  if (thread == nullptr) return nullptr;
  ThreadLife& life = thread->life;
  const SinkMask sampling = core->output.sampling(life.sinks.load());
  if (beginning.held_since && sampling != 0) {
    write_stackless_cpu(*core, life.outlets, sampling, *thread, platform::now(), cpu - take_handover(*core, cpu),
                        format::StackEnd::kStartUp);
  }
  life.is_deaf = beginning.blocks_interrupts;
  if (sampling != 0 && !life.is_deaf && !core->signal_lost.load()) arm(*core, *thread);
  life.clock_asked_at.store(platform::now());
  return thread;
}

}  // namespace

// A thread shorter than one period must have its chance of a sample too, so it waits for its clock. Where the first
// sample is far off, the helper will be in time without that.
Thread* begin_thread(const Beginning& beginning) {
  constexpr int64_t kPatience = 2 * kMillisecond;
  if (core->stopped.load()) return nullptr;
  Thread* thread = nullptr;
  bool was_found = false, awaits_clock = false;
  uint32_t answers = 0;
  {
    const platform::Lock lock(core->membership);
    thread = core->threads.find(platform::own_thread_id());
    was_found = thread != nullptr;
    if (was_found) {
      thread->life.stack = beginning.stack;
      thread->life.discovered.store(false);
    } else if ((thread = enrol_self(beginning)) != nullptr) {
      ThreadLife& life = thread->life;
      awaits_clock = life.armed.load() && !core->user_clocks_refused.load() && life.first_period < kPatience;
      answers = thread->answers.rung();
      if (!awaits_clock) life.begin = own_reading();
      core->threads.post(*thread, Thread::kEnlist | Thread::kGiveClock | (awaits_clock ? 0 : Thread::kBegin));
    }
  }
  if (thread == nullptr) return nullptr;
  set_interrupt_stack(*thread);
  if (was_found) {
    core->ask_helper(*thread, Thread::kReview);
  } else if (awaits_clock) {
    await_answer(*thread, answers, kPatience);
    thread->life.begin = own_reading();
    core->threads.post(*thread, Thread::kBegin);  // No hurry: the helper serves requests before it watches.
  } else {
    alert_helper(is_worth_waking_helper(*thread));
  }
  if (beginning.held_since) core->startup_ns.add(platform::now() - *beginning.held_since);
  return thread;
}

void end_thread(Thread& thread) {
  ThreadLife& life = thread.life;
  if (Annotations* annotations = life.annotations.load()) {
    for (strobo_scope_stack** holder : annotations->holders) {
      if (holder != nullptr) *holder = nullptr;
    }
    annotations->markers.close();
  }
  core->leavers.add_self();
  thread.id.store(0);  // From here on the handler leaves the slot alone.
  life.timer.destroy();
  if (core->has_agent() || platform::own_interrupt_stack().low == thread.interrupt_stack.low) {
    platform::set_interrupt_stack({});
  }
  if (core->stopped.load()) return;
  life.end = own_reading();
  life.last_name = platform::own_thread_name();
  const bool is_urgent = is_worth_waking_helper(thread);
  core->threads.post(thread, Thread::kEnd);
  alert_helper(is_urgent);
}

uint32_t number_of(const Thread& thread) { return thread.cookie; }

platform::StackBounds interrupt_stack_of(const Thread& thread) { return thread.interrupt_stack; }

void set_interrupt_stack(const Thread& thread) {
  constexpr uint64_t kRoomy = 16 << 10;
  const platform::StackBounds present = core->has_agent() ? platform::StackBounds{} : platform::own_interrupt_stack();
  if (present.high - present.low < kRoomy) platform::set_interrupt_stack(thread.interrupt_stack);
}

void set_muted(Thread& thread, bool muted) {
  if (thread.life.muted.exchange(muted) != muted) await_review(thread);
}

void thread_renamed(platform::ThreadId id) {
  Thread* thread = core->has_helper.load() ? core->threads.guess(id) : nullptr;
  if (thread != nullptr) core->ask_helper(*thread, Thread::kReview);
}

void give_name(Thread& thread, std::string_view name) {
  platform::ThreadName& given = thread.life.annotations.load()->given_name;
  {
    const platform::Lock lock(core->membership);
    platform::TextBuffer(given.text).add(name);
  }
  // So that the filters have followed by the time of its next marker.
  await_review(thread);
}

Annotations* annotations_of(Thread& thread) {
  if (Annotations* annotations = thread.life.annotations.load()) return annotations;
  if (thread.annotation_memory == nullptr) {
    thread.annotation_memory = static_cast<Annotations*>(platform::reserve_pages(annotations_size(*core)));
  }
  if (Annotations* annotations = thread.annotation_memory) {
    annotations->thread = &thread;
    annotations->own_work.runner = annotations;
  }
  thread.life.annotations.store(thread.annotation_memory);
  return thread.annotation_memory;
}

}  // namespace strobo::recorder
