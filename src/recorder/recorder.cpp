// The process's part of recorder.h. SIGNAL-SAFE, except prepare().
#include "recorder/recorder.h"

#include <algorithm>
#include <new>

#include "platform/clock.h"
#include "platform/memory.h"
#include "platform/modules.h"
#include "recorder/activity.h"
#include "recorder/instance.h"
#include "recorder/readers.h"
#include "recorder/sampler.h"
#include "recorder/thread_lifecycle.h"

namespace strobo::recorder {
namespace {

static_assert(kMaxThreads == ThreadRegistry::kMaxThreads && kMaxThreads <= kFirstProbeCookie);

// Set by prepare() and start(), before there is any other caller. They outlast the core, which `fork` resets.
Host host = Host::kLibrary;
SharedSession* session = nullptr;
Settings settings;
platform::OwnThread* helper_thread = nullptr;
std::string_view process_command;

// One mapping holds the core, the helper and the watcher's memory.
constexpr size_t kCoreSize = platform::round_up(sizeof(Core), platform::kPageSize);
constexpr size_t kHelperSize = platform::round_up(sizeof(Helper), platform::kPageSize);

size_t memory_size() {
  return kCoreSize + kHelperSize + platform::round_up(Watcher::memory_needed(settings.max_frames), platform::kPageSize);
}

Settings checked(Settings asked) {
  asked.interval_ns = std::clamp(asked.interval_ns, Settings::kShortestInterval, Settings::kLongestInterval);
  asked.max_frames = std::clamp(asked.max_frames, Settings::kFewestFrames, Settings::kMostFrames);
  asked.threads.back() = '\0';
  return asked;
}

void start_helper() {
  if (helper->start()) return;
  core->output.notice(
      core->output.open(),
      "A process could not start Strobo's thread, so its waits were not recorded and CPU timers sampled it at the "
      "kernel's tick rate.");
}

void join_session() {
  core->output.open(kSessionSink, session->pool, session->last_process_key.fetch_add(1) + 1, settings,
                    kUsualFeatures | session->features);
  core->output.set_live(kSessionSink, true);
  helper->follow_session();
  core->output.write(sink_bit(kSessionSink),
                     format::Process{static_cast<uint64_t>(platform::now()), core->pid, platform::parent_process_id(),
                                     platform::executable_path(), process_command});
  session->processes_expected.fetch_sub(1);
  start_helper();
}

void start_core(Thread* kept_thread, bool records) {
  core->session = session;
  core->is_agents = host == Host::kAgent;
  core->settings = settings;
  core->tick = platform::tick_period();
  core->pid = platform::process_id();
  core->main_thread = platform::main_thread_id();
  core->phase.store(static_cast<uint64_t>(platform::now()) * 0x9e3779b97f4a7c15);
  if (kept_thread != nullptr) core->threads.adopt(*kept_thread);
  char* helper_memory = reinterpret_cast<char*>(core) + kCoreSize;
  helper = new (helper_memory) Helper(*core, *helper_thread, helper_memory + kHelperSize);
  if (records) join_session();
  activity.follow(core->output);
}

}  // namespace

bool prepare(Host its_host, SharedSession* shared, platform::OwnThread& thread) {
  platform::prepare_clock();
  if (shared != nullptr && (shared->layout != SharedSession::kLayout || shared->is_over(platform::now()))) return false;
  platform::find_permanent_modules();
  host = its_host;
  session = shared;
  helper_thread = &thread;
  if (shared != nullptr) settings = checked(shared->settings);
  if (!platform::has_interrupts()) settings.source = format::Source::kSuspension;
  core = static_cast<Core*>(platform::reserve_pages(memory_size()));
  return core != nullptr;
}

void start(std::string_view command) {
  process_command = command;
  start_core(nullptr, session != nullptr);
}

// The child needs records of its own for everything, so it starts from nothing.
void restart_after_fork(Thread* thread) {
  const bool records = is_recording();
  const bool stopped = core->stopped.load();
  if (thread != nullptr && thread->annotation_memory != nullptr) {
    thread->annotation_memory->markers = {};
    thread->annotation_memory->walker.reset();
    thread->annotation_memory->trace.after_fork();
  }
  tracing.run.store(0);
  runtime_readers.after_fork();
  helper_thread->forget();
  activity.after_fork();
  platform::reset_pages(core, memory_size());
  core->stopped.store(stopped);
  start_core(thread, records);
}

bool is_recording() {
  return session != nullptr && core != nullptr && !core->stopped.load() && !session->is_over(platform::now());
}

void on_interrupt(const platform::Interrupt& interrupt) {
  take_sample(*core, interrupt);
  // With no helper to stop it, each thread stops its own timer.
  if (!core->has_helper.load(std::memory_order_relaxed) && session != nullptr && !is_recording()) {
    if (Thread* thread = core->threads.guess(platform::own_thread_id())) thread->life.timer.destroy();
  }
}

void before_exit() {
  if (!is_recording()) return;
  helper->settle();
  take_handover(*core, 0);
  core->output.write(sink_bit(kSessionSink), format::ProcessEnd{static_cast<uint64_t>(platform::now())});
}

void before_exec() {
  if (!is_recording()) return;
  helper->settle();
  leave_handover(*core, platform::own_cpu_time());
}

void expect_process() {
  if (core == nullptr || session == nullptr) return;
  session->last_expected_at.store(platform::now());
  session->processes_expected.fetch_add(1);
}

void cancel_expected_process() {
  if (core != nullptr && session != nullptr) session->processes_expected.fetch_sub(1);
}

void notice(std::string_view text) {
  if (is_recording()) core->output.notice(sink_bit(kSessionSink), text);
}

void stop() {
  const platform::Lock lock(core->helper_lock);
  core->stopped.store(true);
  helper->run_errand(false, [] {});
  helper->await_end_if_idle();
}

HelperPause::HelperPause() {
  core->helper_lock.lock();
  helper->pause();
}

HelperPause::~HelperPause() {
  if (core->has_helper.load()) start_helper();
  core->helper_lock.unlock();
}

}  // namespace strobo::recorder
