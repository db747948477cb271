// SIGNAL-SAFE, except prepare().
#include "recorder/recorder.h"

#include <algorithm>
#include <new>

#include "platform/clock.h"
#include "platform/memory.h"
#include "platform/modules.h"
#include "recorder/core.h"
#include "recorder/helper.h"
#include "recorder/sampler.h"
#include "recorder/thread_lifecycle.h"

namespace strobo::recorder {
namespace {

using platform::kMillisecond;
static_assert(kMaxThreads == ThreadRegistry::kMaxThreads);

// Set by prepare(), before there is any other caller. One mapping holds the core, the helper and the helper's walker.
SharedSession* session = nullptr;
Settings settings;
Core* core = nullptr;
Helper* helper = nullptr;
std::string_view process_command;

// Held by the thread that is pausing or stopping the helper.
std::atomic<uint32_t> helper_lock{0};

constexpr size_t kCoreSize = platform::round_up(sizeof(Core), platform::kPageSize);
constexpr size_t kHelperSize = platform::round_up(sizeof(Helper), platform::kPageSize);

size_t memory_size() {
  return kCoreSize + kHelperSize +
         platform::round_up(unwind::Walker::memory_needed(settings.max_frames), platform::kPageSize);
}

Settings checked(Settings asked) {
  asked.interval_ns = std::clamp(asked.interval_ns, Settings::kShortestInterval, Settings::kLongestInterval);
  asked.max_frames = std::clamp(asked.max_frames, Settings::kFewestFrames, Settings::kMostFrames);
  asked.threads.back() = '\0';
  return asked;
}

void lock_helper() {
  while (helper_lock.exchange(1) != 0) platform::wait_while(helper_lock, 1, platform::now() + kMillisecond);
}

void unlock_helper() {
  helper_lock.store(0);
  platform::wake_all(helper_lock);
}

void start_helper() {
  if (helper->start()) return;
  core->output.notice(
      "A process could not start Strobo's thread, so its waits were not recorded and CPU timers sampled it at the "
      "kernel's tick rate.");
}

// Waits for the answer, though never for long: the helper may be starved, or stopped by a debugger.
void ask_and_wait(Thread& thread, uint32_t requests, int64_t patience) {
  const uint32_t answers = thread.answers.load();
  core->ask_helper(thread, requests);
  const int64_t deadline = platform::now() + patience;
  while (thread.answers.load() == answers && platform::now() < deadline) {
    platform::wait_while(thread.answers, answers, deadline);
  }
}

WaitLedger::Reading own_reading() {
  const bool watched = settings.mode == format::Mode::kWall;
  return {platform::now(), platform::own_cpu_time(), watched ? platform::own_voluntary_switches() : 0};
}

// A thread shorter than one period must have its chance of a sample too, so it waits for its clock. Where the first
// sample is far off, the helper will be in time without that.
void enlist(Thread& thread) {
  constexpr int64_t kPatience = 2 * kMillisecond;
  const bool wants_clock = thread.life.armed.load() && !core->user_clocks_refused.load();
  thread.life.clock_asked_at.store(platform::now());
  if (wants_clock && thread.life.first_period < kPatience) {
    ask_and_wait(thread, Thread::kEnlist | Thread::kGiveClock, kPatience);
    thread.life.begin = own_reading();
    core->threads.post(thread, Thread::kBegin);  // No hurry: the helper serves requests before it watches.
  } else {
    thread.life.begin = own_reading();
    core->ask_helper(thread, Thread::kEnlist | Thread::kGiveClock | Thread::kBegin);
  }
}

void settle() {
  if (core->has_helper.load()) {
    helper->settle();
  } else if (Thread* thread = core->threads.find(platform::own_thread_id()); thread != nullptr && is_recording()) {
    ChunkWriter writer = core->output.writer();
    if (thread->life.armed.load()) {
      settle_cpu(*core, *thread, writer, platform::now(), platform::own_cpu_time());
      settle_process(*core, *thread, writer);
    }
    writer.close();
  }
}

void start_core(Thread* kept_thread) {
  // A period a little off the one asked does not fall in step with a program that works to round numbers.
  constexpr int64_t kSkewPerMille = 1038;
  core->session = session;
  core->settings = settings;
  core->periods.clock = settings.interval_ns * kSkewPerMille / 1000;
  core->periods.timer = std::max(core->periods.clock, platform::tick_period());
  core->pid = platform::process_id();
  core->output.pool = &session->pool;
  core->output.process = session->last_process_key.fetch_add(1) + 1;
  core->phase.store(static_cast<uint64_t>(platform::now()) * 0x9e3779b97f4a7c15);
  core->user_clocks_refused.store(!settings.wants_user_clocks());
  if (kept_thread != nullptr) core->threads.adopt(*kept_thread);

  core->output.write(format::Process{static_cast<uint64_t>(platform::now()), core->pid, platform::parent_process_id(),
                                     platform::executable_path(), process_command});
  session->processes_expected.fetch_sub(1);
  char* helper_memory = reinterpret_cast<char*>(core) + kCoreSize;
  helper = new (helper_memory) Helper(*core, helper_memory + kHelperSize);
  start_helper();
}

}  // namespace

bool prepare(SharedSession& shared) {
  platform::prepare_clock();
  if (shared.layout != SharedSession::kLayout || shared.is_over(platform::now())) return false;
  platform::find_permanent_modules();
  session = &shared;
  settings = checked(shared.settings);
  core = static_cast<Core*>(platform::reserve_pages(memory_size()));
  return core != nullptr;
}

void start(std::string_view command) {
  process_command = command;
  start_core(nullptr);
}

// The child needs records of its own for everything, so it starts from nothing.
void restart_after_fork(Thread* thread) {
  const bool recording = is_recording();
  helper_lock.store(0);
  platform::reset_pages(core, memory_size());
  if (recording) {
    start_core(thread);
  } else {
    core->stopped.store(true);
  }
}

bool is_recording() { return core != nullptr && !core->stopped.load() && !session->is_over(platform::now()); }

Thread* begin_thread(platform::StackBounds stack, std::optional<int64_t> held_since) {
  if (!is_recording()) return nullptr;
  const platform::ThreadId id = platform::own_thread_id();
  // Slow to start, it was taken for a stranger.
  if (core->threads.guess(id) != nullptr) return nullptr;
  const int64_t startup_cpu = held_since ? platform::own_cpu_time() : 0;
  Thread* thread = enrol_thread(
      *core, {.id = id, .name = platform::own_thread_name(), .stack = stack, .cpu_accounted = startup_cpu});
  if (thread == nullptr) return nullptr;
  platform::set_interrupt_stack(thread->interrupt_stack);
  ThreadLife& life = thread->life;
  if (life.selected) {
    if (held_since) {
      write_stackless_cpu(life.writer, *thread, platform::now(), startup_cpu - take_handover(*core, startup_cpu),
                          format::StackEnd::kStartUp);
    }
    life.armed.store(true);
    start_timer(*core, *thread);
  }
  if (core->has_helper.load()) enlist(*thread);
  if (held_since) core->output.startup_ns.add(platform::now() - *held_since);
  return thread;
}

void end_thread(Thread& thread) {
  ThreadLife& life = thread.life;
  thread.id.store(0);  // From here on the handler leaves the slot alone.
  life.timer.destroy();
  platform::set_interrupt_stack({});
  if (core->stopped.load()) return;
  life.end = own_reading();
  const platform::ThreadName name = platform::own_thread_name();
  if (life.was_selected.load()) life.writer.write(describe_thread(thread, name));
  if (core->has_helper.load()) {
    life.writer.close();
    core->ask_helper(thread, Thread::kEnd);
    return;
  }
  if (life.armed.load()) settle_cpu(*core, thread, life.writer, life.end.time, life.end.cpu);
  life.writer.write(format::ThreadEnd{life.key, static_cast<uint64_t>(life.end.time)});
  life.writer.close();
  core->threads.release(thread);
}

uint32_t number_of(const Thread& thread) { return thread.cookie; }

platform::StackBounds interrupt_stack_of(const Thread& thread) { return thread.interrupt_stack; }

void set_muted(Thread& thread, bool muted) {
  if (thread.life.muted.exchange(muted) == muted) return;
  if (core->has_helper.load()) {
    ask_and_wait(thread, Thread::kReview, platform::kSecond);
  } else if (muted) {
    thread.life.timer.stop();
  } else if (thread.life.armed.load()) {
    start_timer(*core, thread);
  }
}

void thread_renamed(platform::ThreadId id) {
  Thread* thread = is_recording() && core->has_helper.load() ? core->threads.guess(id) : nullptr;
  if (thread != nullptr) core->ask_helper(*thread, Thread::kReview);
}

void on_interrupt(const platform::Interrupt& interrupt) {
  take_sample(*core, interrupt);
  // With no helper to stop it, each thread stops its own timer.
  if (!core->has_helper.load(std::memory_order_relaxed) && !is_recording()) {
    if (Thread* thread = core->threads.guess(platform::own_thread_id())) thread->life.timer.destroy();
  }
}

void before_exit() {
  if (!is_recording()) return;
  settle();
  take_handover(*core, 0);
  core->output.write(format::ProcessEnd{static_cast<uint64_t>(platform::now())});
}

void before_exec() {
  if (!is_recording()) return;
  settle();
  leave_handover(*core, platform::own_cpu_time());
}

void expect_process() {
  if (core == nullptr) return;
  session->last_expected_at.store(platform::now());
  session->processes_expected.fetch_add(1);
}

void cancel_expected_process() {
  if (core != nullptr) session->processes_expected.fetch_sub(1);
}

void notice(std::string_view text) {
  if (is_recording()) core->output.notice(text);
}

void stop() {
  lock_helper();
  core->stopped.store(true);
  if (core->has_helper.load()) helper->shut_down();
  for (uint32_t cookie = 0; cookie < core->threads.slots_used(); ++cookie) {
    if (Thread* thread = core->threads.at(cookie)) thread->life.timer.destroy();
  }
  unlock_helper();
}

HelperPause::HelperPause() {
  lock_helper();
  if (core->pid != 0) helper->pause();
}

HelperPause::~HelperPause() {
  if (core->has_helper.load()) start_helper();
  unlock_helper();
}

}  // namespace strobo::recorder
