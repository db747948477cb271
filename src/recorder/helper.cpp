// SIGNAL-SAFE.
#include "recorder/helper.h"

#include <algorithm>

#include "platform/clock.h"
#include "recorder/activity.h"
#include "recorder/thread_lifecycle.h"

namespace strobo::recorder {
namespace {

using platform::kMillisecond;
using platform::kNever;
constexpr int64_t kTendPeriod = 250 * kMillisecond;
constexpr int64_t kLongestWaitForHelper = platform::kSecond;

// Under an agent nearly every thread announces itself.
int64_t search_period(const Core& core) { return (core.has_agent() ? 100 : 20) * kMillisecond; }

}  // namespace

Helper::Helper(Core& core, platform::OwnThread& thread, void* watcher_memory)
    : core_(core),
      thread_(thread),
      steward_(core, inspector_, watcher_memory),
      scout_(core, inspector_, steward_),
      gauges_(core.output, inspector_) {}

bool Helper::start() {
  thread_.join();
  pausing_.store(false);
  core_.user_clocks_refused.store(!core_.settings.wants_user_clocks());
  core_.has_helper.store(true);
  if (thread_.start([](void* self, bool has_descriptors) { static_cast<Helper*>(self)->run(has_descriptors); }, this)) {
    return true;
  }
  core_.has_helper.store(false);
  core_.user_clocks_refused.store(true);
  steward_.serve_requests();
  return false;
}

void Helper::pause() {
  pausing_.store(true);
  core_.doorbell.ring();
  thread_.join();
}

// The helper leaves by itself once no sink is open, so it may be gone before it has seen the errand.
bool Helper::run_errand(bool opens, const Errand& errand) {
  errand_.store(&errand);
  bool is_possible = true;
  while (errand_.load() != nullptr) {
    if (core_.has_helper.load()) {
      core_.doorbell.ring();
      answered_.wait_until([&] { return errand_.load() == nullptr || !core_.has_helper.load(); });
    } else if (!opens) {
      thread_.join();
      answer_program();
    } else if (!start()) {
      errand_.store(nullptr);
      is_possible = false;
    }
  }
  return is_possible;
}

void Helper::await_end_if_idle() {
  if (core_.output.open() == 0) thread_.join();
}

void Helper::stand_in_if_absent() {
  if (core_.has_helper.load() || !core_.helper_lock.lock_before(platform::now() + kLongestWaitForHelper)) return;
  if (!core_.has_helper.load()) {
    thread_.join();
    answer_program();
  }
  core_.helper_lock.unlock();
}

void Helper::settle() {
  const uint32_t ticket = settles_asked_.fetch_add(1) + 1;
  core_.doorbell.ring();
  stand_in_if_absent();
  answered_.wait_until([&] { return static_cast<int32_t>(settled_.load() - ticket) >= 0; },
                       platform::now() + kLongestWaitForHelper);
}

void Helper::follow_session() {
  gauges_.open(kSessionSink);
  follow_tracing(kSessionSink, true);
}

void Helper::follow_tracing(size_t index, bool live) {
  const Settings& settings = core_.output[index].settings;
  if (settings.mode != format::Mode::kTrace) return;
  if (!live) steward_.flush_traces();
  tracing.sink.store(index);
  tracing.clock.store(settings.clock);
  tracing.run.store(live ? ++tracing.last_run : 0);
}

void Helper::open_sink(size_t index, ChunkPool& pool, uint32_t process, const Settings& settings, Features features) {
  core_.modules.sweep(core_.output);
  steward_.forget_sink(index);
  core_.output.open(index, pool, process, settings, features);
  core_.modules.replay(core_.output, sink_bit(index));
  gauges_.open(index);
  note_blindness();
  if (!platform::UserClocks::can_repeat()) {
    core_.output.notice(Topic::kClocks,
                        "With a real-time signal, running threads are sampled at the kernel's tick rate.",
                        core_.output.sampling(sink_bit(index)));
  }
  core_.signal_lost.store(false);
  set_live(index, true);
  steward_.write_health();
}

void Helper::set_live(size_t index, bool live) {
  Output& output = core_.output;
  if (((output.live() & sink_bit(index)) != 0) == live) return;
  // First, so that what the threads did before is not taken for this sink's.
  if (live) {
    steward_.dismiss_the_gone();
    scout_.search_thoroughly();
  }
  if (index == kSessionSink) steward_.settle();
  if (!live) {
    steward_.serve_requests();
    follow_tracing(index, false);
    gauges_.read();
  }
  steward_.read_states(platform::now());
  spread_remainders(core_);
  {
    const platform::Lock lock(core_.membership);
    output.set_live(index, live);
  }
  activity.follow(output);
  steward_.serve_requests();
  steward_.review_all();
  if (live) follow_tracing(index, true);
  due_.watch = due_.states = due_.interrupt = due_.gauges = 0;
  steward_.read_states(platform::now());
}

void Helper::close_sink(size_t index) {
  if ((core_.output.open() & sink_bit(index)) == 0) return;
  set_live(index, false);
  steward_.pay_out(index);
  steward_.write_health();
  core_.output.close(index);
  steward_.forget_sink(index);
  activity.follow(core_.output);
}

void Helper::flush() {
  scout_.search_thoroughly();
  steward_.read_states(platform::now());
  steward_.flush();
  gauges_.read();
}

void Helper::note_blindness() {
  if (sees_threads_) return;
  const Output& output = core_.output;
  output.notice(Topic::kNoView, "Waits have no stacks in a process that cannot read its own /proc.",
                output.watching(sink_bit(kSessionSink)));
  output.notice(Topic::kNoView,
                "Only registered threads were found, and waits have no stacks: /proc could not be read.",
                ~sink_bit(kSessionSink));
}

void Helper::run(bool has_descriptors) {
  sees_threads_ = inspector_.open(has_descriptors);
  note_blindness();
  steward_.open(has_descriptors);
  const int64_t now = platform::now();
  due_ = {.watch = now + kMillisecond, .search = now + search_period(core_), .tend = now + 100 * kMillisecond};
  for (;;) {
    const uint32_t rung = core_.doorbell.rung();
    answer_program();
    if (core_.output.open() == 0 || pausing_.load()) break;
    steward_.sleep(rung, make_rounds());
  }
  steward_.close();
  inspector_.open(false);
  if (core_.output.open() != 0) return;
  core_.leavers.add_self();
  core_.has_helper.store(false);
  // Whoever stands in joins this thread first.
  steward_.serve_requests();
  settled_.store(settles_asked_.load());
  answered_.ring();
}

void Helper::answer_program() {
  const uint32_t settles_asked = settles_asked_.load();
  const Errand* errand = errand_.load();
  steward_.serve_requests();
  if (core_.session != nullptr && core_.session->is_over(platform::now())) close_sink(kSessionSink);
  for (const size_t index : Sinks(core_.stopped.load() ? core_.output.open() : 0)) close_sink(index);
  if (settles_asked != settled_.load()) {
    steward_.settle();
    gauges_.read();
    settled_.store(settles_asked);
    answered_.ring();
  }
  if (errand != nullptr) {
    errand->function(errand->argument);
    errand_.store(nullptr);
    answered_.ring();
  }
}

// Returns when the next is due.
int64_t Helper::make_rounds() {
  const Output& output = core_.output;
  const int64_t now = platform::now();
  if (now >= due_.states) due_.states = steward_.read_states(now);
  if (core_.settings.source != format::Source::kThread || output.sampling(output.live()) == 0) due_.interrupt = kNever;
  if (now >= due_.interrupt) {
    const int64_t period = output.shortest_period(output.sampling(output.live()));
    steward_.interrupt_running_threads();
    due_.interrupt += ((now - due_.interrupt) / period + 1) * period;
  }
  if (now >= due_.gauges) due_.gauges = gauges_.read();
  if (now >= due_.watch) due_.watch = steward_.watch();
  if (now >= due_.search) {
    scout_.search();
    due_.search = now + search_period(core_);
  }
  if (now >= due_.review && steward_.has_unsettled()) due_.review = steward_.review_unsettled();
  if (now >= due_.tend) {
    check_signal();
    steward_.tend();
    due_.tend = now + kTendPeriod;
  }
  const bool is_in_session = (output.open() & sink_bit(kSessionSink)) != 0;
  return std::min({due_.states, due_.interrupt, due_.watch, due_.search, due_.tend, due_.gauges,
                   steward_.has_unsettled() ? due_.review : kNever,
                   is_in_session ? core_.session->stop_at.load(std::memory_order_relaxed) : kNever});
}

void Helper::check_signal() {
  if (core_.output.sampling(core_.output.live()) == 0) return;
  if (!core_.has_agent()) platform::follow_ignored_signals();
  if (platform::keep_interrupts_ours()) return;
  if (core_.has_agent()) {
    core_.output.notice(Topic::kSignalLost,
                        "Sampling stopped in a process that took over SIGURG behind the agent's back.");
    core_.stopped.store(true);
    core_.doorbell.ring();
  } else if (!core_.signal_lost.exchange(true)) {
    core_.output.notice(Topic::kSignalLost,
                        "Running threads have no stacks from when the program took over Strobo's signal.");
    steward_.review_all();
  }
}

}  // namespace strobo::recorder
