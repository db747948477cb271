// SIGNAL-SAFE.
#include "recorder/helper.h"

#include <algorithm>

#include "platform/clock.h"
#include "recorder/thread_lifecycle.h"

namespace strobo::recorder {
namespace {

using platform::kMillisecond;
constexpr int64_t kNever = SharedSession::kNever;
constexpr int64_t kSearchPeriod = 100 * kMillisecond;
constexpr int64_t kTendPeriod = 250 * kMillisecond;
constexpr int64_t kLongestWaitForHelper = platform::kSecond;

}  // namespace

Helper::Helper(Core& core, void* walker_memory)
    : core_(core),
      writer_(core.output.writer()),
      clocks_(core),
      watcher_(core, inspector_, writer_, walker_memory),
      cpu_explained_(platform::process_cpu_time() - platform::own_cpu_time()) {}

bool Helper::start() {
  pausing_.store(false);
  core_.has_helper.store(true);
  const bool started =
      thread_.start([](void* self, bool has_descriptors) { static_cast<Helper*>(self)->run(has_descriptors); }, this);
  if (!started) {
    core_.has_helper.store(false);
    core_.user_clocks_refused.store(true);
  }
  return started;
}

void Helper::pause() {
  pausing_.store(true);
  core_.ring();
  thread_.join();
}

void Helper::settle() {
  const uint32_t ticket = settles_asked_.fetch_add(1) + 1;
  core_.ring();
  const int64_t deadline = platform::now() + kLongestWaitForHelper;
  for (uint32_t settled = 0; static_cast<int32_t>((settled = settled_.load()) - ticket) < 0;) {
    if (!core_.has_helper.load() || platform::now() > deadline) return;
    platform::wait_while(settled_, settled, deadline);
  }
}

void Helper::shut_down() {
  core_.stopped.store(true);
  core_.ring();
  thread_.join();
}

void Helper::run(bool has_descriptors) {
  if (!inspector_.open(has_descriptors) && core_.settings.mode == format::Mode::kWall) {
    core_.output.notice("Waits have no stacks in a process that cannot read its own /proc.");
  }
  clocks_.open(has_descriptors);
  for (const Roster::Entry& entry : roster_.entries()) clocks_.give(*entry.thread);
  int64_t now = platform::now();
  int64_t next_watch = core_.settings.mode == format::Mode::kWall ? now + kMillisecond : kNever;
  int64_t next_interrupt = core_.settings.source == format::Source::kThread ? now : kNever;
  int64_t next_search = now + kSearchPeriod;
  int64_t next_tend = now + kSearchPeriod;
  for (;; now = platform::now()) {
    const uint32_t rung = core_.doorbell.load(std::memory_order_acquire);
    const uint32_t settles_asked = settles_asked_.load();
    core_.threads.serve_requests([this](Thread& thread, uint32_t requests) { serve(thread, requests); });
    if (must_stop(now)) {
      stop_sampling();
      break;
    }
    if (settles_asked != settled_.load()) {
      settle_threads();
      settled_.store(settles_asked);
      platform::wake_all(settled_);
    }
    if (pausing_.load()) break;
    if (now >= next_interrupt) {
      interrupt_running_threads();
      next_interrupt += ((now - next_interrupt) / core_.periods.clock + 1) * core_.periods.clock;
    }
    if (now >= next_watch) next_watch = watcher_.check(roster_);
    if (now >= next_search) {
      discover_threads();
      next_search = now + std::max(kSearchPeriod, (platform::now() - now) * 100);
    }
    if (now >= next_tend) {
      tend_threads();
      next_tend = now + kTendPeriod;
    }
    const int64_t stop_at = core_.session->stop_at.load(std::memory_order_relaxed);
    platform::wait_while(core_.doorbell, rung, std::min({next_watch, next_interrupt, next_search, next_tend, stop_at}));
  }
  for (const Roster::Entry& entry : roster_.entries()) clocks_.take_back(*entry.thread);
  earlier_cpu_ += platform::own_cpu_time();
}

void Helper::serve(Thread& thread, uint32_t requests) {
  ThreadLife& life = thread.life;
  if ((requests & Thread::kEnlist) != 0) roster_.add(thread);
  // Another thread's kReview may come when the slot is free, or not yet enlisted.
  if (!thread.place) return;
  if ((requests & Thread::kBegin) != 0 && life.selected) watcher_.begin(thread, life.begin);
  if ((requests & Thread::kEnd) != 0) {
    dismiss(thread, life.end, true);
    return;
  }
  if ((requests & Thread::kReview) != 0) review(thread);
  if ((requests & Thread::kGiveClock) != 0) clocks_.give(thread);
  if ((requests & Thread::kRepeatClock) != 0) clocks_.repeat(thread);
  thread.answers.fetch_add(1);
  if ((requests & (Thread::kEnlist | Thread::kReview)) != 0) platform::wake_all(thread.answers);
}

// Follows the thread's name, and with it the filter.
void Helper::review(Thread& thread) {
  ThreadLife& life = thread.life;
  const std::optional<platform::ThreadName> name = inspector_.name(thread.last_id);
  const std::optional<int64_t> cpu = platform::cpu_time(thread.last_id);
  if (!cpu) return;
  const bool renamed = name && name->view() != life.name.view();
  if (renamed) life.name = *name;
  const bool selected = is_selected(core_, thread);
  if (selected && (renamed || !life.selected)) writer_.write(describe_thread(thread, life.name));
  if (selected && !life.selected) {
    life.cpu.start_at(*cpu);
    life.was_selected.store(true);
    watcher_.begin(thread, {platform::now(), *cpu, inspector_.voluntary_switches(thread.last_id).value_or(0)});
  } else if (!selected && life.selected) {
    watcher_.finish(thread, platform::now(), *cpu, std::nullopt);
    life.waits.reset();
  }
  life.selected = selected;
  life.cpu_when_named = *cpu;
  set_armed(thread,
            selected && !life.muted.load() && (!life.discovered || inspector_.accepts_interrupts(thread.last_id)));
}

void Helper::set_armed(Thread& thread, bool armed) {
  if (thread.life.armed.exchange(armed) == armed) return;
  if (armed) {
    start_timer(core_, thread);
    clocks_.give(thread);
  } else {
    thread.life.timer.stop();
    clocks_.take_back(thread);
  }
}

void Helper::dismiss(Thread& thread, const WaitLedger::Reading& end, bool ended_itself) {
  ThreadLife& life = thread.life;
  clocks_.take_back(thread);
  life.timer.destroy();
  if (ended_itself) {
    watcher_.finish(thread, end.time, end.cpu, end.voluntary_switches);
    if (life.selected) settle_cpu(core_, thread, writer_, end.time, end.cpu);
  } else {
    watcher_.flush(thread);
  }
  if (life.was_selected.load()) writer_.write(format::ThreadEnd{life.key, static_cast<uint64_t>(end.time)});
  cpu_explained_ += life.cpu.accounted();
  roster_.remove(thread);
  core_.threads.release(thread);
}

// A thread that has just gone to sleep is spared, but one can still do so before the signal lands.
void Helper::interrupt_running_threads() {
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

void Helper::tend_threads() {
  if (!platform::keep_interrupts_ours()) {
    core_.output.notice("Sampling stopped in a process that took over SIGURG behind the agent's back.");
    core_.stopped.store(true);
  }
  for (size_t place = roster_.entries().size(); place-- > 0;) {
    Thread& thread = *roster_.entries()[place].thread;
    ThreadLife& life = thread.life;
    const std::optional<int64_t> cpu = platform::cpu_time(thread.last_id);
    if (!cpu) {
      // With its id still set and nothing asked, it left without a word.
      if (thread.id.load() != 0 && thread.requests.load() == 0) dismiss(thread, {.time = platform::now()}, false);
      continue;
    }
    if (thread.id.load() == 0) continue;
    watcher_.flush(thread);
    if (*cpu == life.cpu_when_named) continue;
    review(thread);
    if (life.selected && !life.armed.load()) settle_cpu(core_, thread, writer_, platform::now(), *cpu);
    if (life.is_main) leave_handover(core_, *cpu);
  }
  core_.modules.sweep(core_.output);
  write_health();
}

// Threads that the C library makes for itself, or that come from a raw clone, do not announce themselves.
void Helper::discover_threads() {
  const size_t count = inspector_.count();
  if (count == 2) {
    if (const std::optional<int> status = inspector_.main_thread_exit_status()) {
      settle_threads();
      platform::HelperThread::end_process(*status);
    }
  }
  if (count == roster_.entries().size() + 1) return;
  // One that is only starting or ending is not a stranger twice in a row.
  const auto seen_before = strangers_;
  size_t strangers = 0;
  strangers_ = {};
  for (const platform::ThreadId id : inspector_.list(listing_)) {
    if (id == thread_.id() || static_cast<uint32_t>(id) == core_.pid || core_.threads.find(id) != nullptr) continue;
    if (std::ranges::find(seen_before, id) != seen_before.end()) {
      adopt_thread(id);
    } else if (strangers < strangers_.size()) {
      strangers_[strangers++] = id;
    }
  }
}

void Helper::adopt_thread(platform::ThreadId id) {
  const std::optional<int64_t> cpu = platform::cpu_time(id);
  const std::optional<platform::ThreadName> name = inspector_.name(id);
  if (!cpu || !name) return;
  Thread* thread = enrol_thread(core_, {.id = id, .name = *name, .discovered = true, .cpu_accounted = *cpu});
  if (thread == nullptr) return;
  roster_.add(*thread);
  if (thread->life.selected) write_stackless_cpu(writer_, *thread, platform::now(), *cpu, format::StackEnd::kUnsampled);
  if (thread->life.selected)
    watcher_.begin(*thread, {platform::now(), *cpu, inspector_.voluntary_switches(id).value_or(0)});
  review(*thread);
}

void Helper::settle_threads() {
  const int64_t process_cpu = platform::process_cpu_time();
  const Thread* any = nullptr;
  for (const Roster::Entry& entry : roster_.entries()) {
    Thread& thread = *entry.thread;
    const std::optional<int64_t> cpu = platform::cpu_time(thread.last_id);
    if (!cpu || !thread.life.selected || thread.id.load() == 0) continue;
    const int64_t now = platform::now();
    watcher_.finish(thread, now, *cpu, std::nullopt);
    settle_cpu(core_, thread, writer_, now, *cpu);
    if (any == nullptr || thread.life.is_main) any = &thread;
  }
  if (any != nullptr) {
    settle_outside_threads(*any, process_cpu);
    settle_process(core_, *any, writer_);
  }
  write_health();
}

// The kernel's work to end each thread, and threads that came and went unseen.
void Helper::settle_outside_threads(const Thread& any, int64_t process_cpu) {
  if (core_.settings.threads[0] != '\0') return;
  int64_t rest = process_cpu - cpu_explained_ - earlier_cpu_ - platform::own_cpu_time();
  for (const Roster::Entry& entry : roster_.entries()) rest -= entry.thread->life.cpu.accounted();
  if (rest < kMillisecond) return;
  write_stackless_cpu(writer_, any, platform::now(), rest, format::StackEnd::kUnsampled);
  cpu_explained_ += rest;
}

void Helper::write_health() {
  const Output& output = core_.output;
  writer_.write(format::Health{.time = static_cast<uint64_t>(platform::now()),
                               .source = clocks_.source(),
                               .dropped_buffer_full = output.dropped_buffer_full.total(),
                               .dropped_backed_off = output.dropped_backed_off.total(),
                               .dropped_busy = output.dropped_busy.total(),
                               .handler_ns = output.handler_ns.total(),
                               .helper_cpu_ns = static_cast<uint64_t>(earlier_cpu_ + platform::own_cpu_time()),
                               .startup_ns = output.startup_ns.total()});
  writer_.close();
}

bool Helper::must_stop(int64_t now) const { return core_.stopped.load() || core_.session->is_over(now); }

void Helper::stop_sampling() {
  core_.stopped.store(true);
  for (const Roster::Entry& entry : roster_.entries()) {
    set_armed(*entry.thread, false);
    entry.thread->life.timer.destroy();
  }
  settle_threads();
  core_.has_helper.store(false);
  platform::wake_all(settled_);
}

}  // namespace strobo::recorder
