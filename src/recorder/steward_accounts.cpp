// The steward's rounds that measure time, and its closing of the books. SIGNAL-SAFE.
#include <algorithm>
#include <utility>

#include "platform/clock.h"
#include "platform/compiler.h"
#include "recorder/steward.h"
#include "recorder/thread_lifecycle.h"

namespace strobo::recorder {

// On a fixed grid. A reading that comes late stands for all the ticks since the last.
int64_t Steward::read_states(int64_t now) {
  const Output& output = core_.output;
  const SinkMask sinks = output.in_mode(output.live(), format::Mode::kStates);
  int64_t next = platform::kNever;
  for (size_t index = 0; index < kSinks; ++index) {
    int64_t& read_at = states_read_at_[index];
    if ((sinks & sink_bit(index)) == 0) {
      if (read_at != 0) states_unread_[index] = now - std::exchange(read_at, 0);
      continue;
    }
    if (read_at == 0) read_at = now - states_unread_[index];
    const int64_t period = output[index].period.load();
    const int64_t elapsed = (now - read_at) / period * period;
    read_at += elapsed;
    next = std::min(next, read_at + period);
    if (elapsed == 0) continue;
    for (const Roster::Entry& entry : roster_.entries()) {
      const ThreadLife& life = entry.thread->life;
      Annotations* annotations = life.annotations.load();
      if (annotations == nullptr || (life.sinks.load() & sink_bit(index)) == 0 || entry.thread->id.load() == 0)
        continue;
      const format::Sample sample{
          .thread = life.key,
          .time = static_cast<uint64_t>(read_at),
          .duration_ns = static_cast<uint64_t>(std::clamp<int64_t>(now - life.started_at, 0, elapsed)),
          .end = format::StackEnd::kNotWalked,
          .program_state = state_names.at(platform::load_relaxed(annotations->scopes().state))};
      if (!outlets_.to(output, index).write(sample)) core_.output.count(sink_bit(index), &Sink::dropped_buffer_full);
    }
  }
  return next;
}

// A thread that has just gone to sleep is spared, but one can still do so before the signal lands.
void Steward::interrupt_running_threads() {
  for (const Roster::Entry& entry : roster_.entries()) {
    Thread& thread = *entry.thread;
    const std::optional<int64_t> cpu = thread.life.armed.load() ? platform::cpu_time(thread.last_id) : std::nullopt;
    if (!cpu || *cpu == thread.life.cpu_when_interrupted) continue;
    thread.life.cpu_when_interrupted = *cpu;
    const bool on_core = platform::cpu_time(thread.last_id) != cpu;
    if (on_core || inspector_.observe(thread.last_id).state != platform::Observation::State::kBlocked) {
      platform::interrupt_thread(thread.last_id, thread.cookie);
    }
  }
}

void Steward::flush_trace(Thread& thread, int64_t time, std::optional<int64_t> cpu) {
  Annotations* annotations = thread.life.annotations.load();
  const uint32_t run = tracing.run.load();
  if (annotations != nullptr && run != 0) annotations->trace.flush(core_.output, run, time, cpu);
}

void Steward::flush_traces() {
  if (tracing.run.load() == 0) return;
  for (const Roster::Entry& entry : roster_.entries()) {
    const std::optional<int64_t> cpu = platform::cpu_time(entry.thread->last_id);
    if (entry.thread->id.load() != 0) flush_trace(*entry.thread, platform::now(), cpu);
  }
}

void Steward::flush() {
  flush_traces();
  for (const Roster::Entry& entry : roster_.entries()) {
    Thread& thread = *entry.thread;
    review(thread);
    watcher_.look(thread);
    const std::optional<int64_t> cpu = thread.id.load() != 0 ? platform::cpu_time(thread.last_id) : std::nullopt;
    if (cpu) watcher_.finish(thread, platform::now(), *cpu, std::nullopt);
  }
  write_health();
}

void Steward::settle() {
  flush_traces();
  const int64_t process_cpu = platform::process_cpu_time();
  const Thread* any = nullptr;
  for (const Roster::Entry& entry : roster_.entries()) {
    Thread& thread = *entry.thread;
    const std::optional<int64_t> cpu = platform::cpu_time(thread.last_id);
    if (!cpu || core_.output.sampling(thread.life.sinks.load()) == 0 || thread.id.load() == 0) continue;
    const int64_t now = platform::now();
    count_dropped_scopes(thread);
    watcher_.finish(thread, now, *cpu, std::nullopt);
    settle_cpu(core_, thread, outlets_, now, *cpu);
    if ((thread.life.sinks.load() & sink_bit(kSessionSink)) != 0 && (any == nullptr || thread.life.is_main))
      any = &thread;
  }
  if (any != nullptr) {
    settle_outside_threads(*any, process_cpu);
    settle_process(core_, *any, outlets_);
  }
  write_health();
}

// The kernel's work to end each thread, and threads that came and went unseen.
void Steward::settle_outside_threads(const Thread& any, int64_t process_cpu) {
  if (core_.settings.threads[0] != '\0') return;
  int64_t rest = process_cpu - cpu_explained_ - own_threads_cpu();
  for (const Roster::Entry& entry : roster_.entries()) rest -= entry.thread->life.cpu.accounted();
  if (rest < platform::kMillisecond) return;
  write_stackless_cpu(core_, outlets_, sink_bit(kSessionSink), any, platform::now(), rest);
  cpu_explained_ += rest;
}

void Steward::pay_out(size_t index) {
  for (const Roster::Entry& entry : roster_.entries()) {
    ThreadLife& life = entry.thread->life;
    if ((life.described_to & sink_bit(index)) == 0) continue;
    write_stackless_cpu(core_, outlets_, sink_bit(index), *entry.thread, platform::now(),
                        life.feeds[index].balance.exchange(0));
  }
  // The threads that ended were owed the rest, so it goes to the last of them.
  const int64_t rest = core_.sink_remainders[index].take_all();
  if (const Ended& last = last_ended_[index];
      rest > 0 && last.key != 0 && core_.output.sampling(sink_bit(index)) != 0) {
    outlets_.to(core_.output, index)
        .write(format::Sample{.thread = last.key,
                              .time = static_cast<uint64_t>(last.time),
                              .duration_ns = static_cast<uint64_t>(rest),
                              .end = format::StackEnd::kUnsampled});
  }
}

int64_t Steward::helper_cpu() const { return earlier_cpu_ + (is_on_helper_ ? platform::own_cpu_time() : 0); }

int64_t Steward::own_threads_cpu() const { return helper_cpu() + core_.own_threads.cpu_time(); }

void Steward::write_health() {
  const int64_t own_cpu = own_threads_cpu();
  for (const size_t index : Sinks(core_.output.open())) {
    const Sink& sink = core_.output[index];
    outlets_.write(core_.output, sink_bit(index),
                   format::Health{.time = static_cast<uint64_t>(platform::now()),
                                  .source = clocks_.source(),
                                  .dropped_buffer_full = sink.dropped_buffer_full.total(),
                                  .dropped_backed_off = sink.dropped_backed_off.total(),
                                  .dropped_busy = sink.dropped_busy.total(),
                                  .handler_ns = sink.handler_ns.total(),
                                  .helper_cpu_ns =
                                      static_cast<uint64_t>(std::max<int64_t>(own_cpu - helper_cpu_before_[index], 0)),
                                  .startup_ns = index == kSessionSink ? core_.startup_ns.total() : 0,
                                  .dropped_markers = sink.dropped_markers.total(),
                                  .dropped_scopes = sink.dropped_scopes.total(),
                                  .dropped_calls = sink.dropped_calls.total()});
  }
  outlets_.close();
}

}  // namespace strobo::recorder
