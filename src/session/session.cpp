#include "session/session.h"

#include <bit>
#include <chrono>
#include <functional>
#include <memory>

#include "format/annotations.h"
#include "platform/energy.h"
#include "platform/hosting.h"
#include "platform/interrupts.h"
#include "platform/machine.h"
#include "platform/program_file.h"
#include "platform/session_host.h"
#include "recorder/chunk_drain.h"
#include "recorder/output.h"
#include "recorder/vocabulary.h"
#include "session/destination.h"
#include "session/runtimes.h"

namespace strobo::session {
namespace {

using platform::kMillisecond;
using platform::kSecond;
using platform::Launch;
using platform::ProgramKind;
using recorder::SharedSession;

constexpr int64_t kDrainPeriod = 50 * kMillisecond;
constexpr int64_t kFlushPeriod = 250 * kMillisecond;
constexpr int64_t kTimeToCheckIn = 500 * kMillisecond;
constexpr int64_t kTimeToSettle = 150 * kMillisecond;  // A helper looks at the session at least every 100 ms.

// Processes are busy while they use a tenth of a core.
constexpr int64_t kBusyWindow = kSecond;
constexpr int64_t kBusyCpu = kBusyWindow / 10;

// As a shell has them.
constexpr int kCannotRun = 126, kNotFound = 127;

class Session {
 public:
  Session(const Options& options, Listener& listener, Launch& launch, const RuntimeSetup& runtimes);

  // Returns when the recording is complete. The command may still be running.
  Saved run();

  const Totals& totals() const { return destination_.totals(); }
  bool lacks_calls() const { return options_.settings.mode == format::Mode::kTrace && !totals().has_calls; }

 private:
  void choose_source();
  void describe(int64_t now);
  void open_energy_meter();
  void read_energy();
  void step(int64_t deadline);
  void drain(bool last);
  void write(const std::function<void()>& work);
  void flush();
  bool is_stopped() const { return shared_.is_over(platform::now()); }
  bool others_live();
  void wait_for_others();
  Saved finish();

  const Options& options_;
  Listener& listener_;
  Launch& launch_;
  CodeWatch code_watch_;
  Destination destination_;
  platform::SessionHost host_{sizeof(SharedSession)};
  SharedSession& shared_ = *static_cast<SharedSession*>(host_.memory());
  std::unique_ptr<recorder::ChunkDrain> drain_ = std::make_unique<recorder::ChunkDrain>(shared_.pool);
  platform::EnergyMeter energy_;
  int64_t began_ = 0;
  int64_t own_cpu_before_ = 0;
  int64_t next_flush_ = 0;
  bool asked_to_end_ = false;
  bool failed_ = false;
  bool told_of_no_calls_ = false;
};

Session::Session(const Options& options, Listener& listener, Launch& launch, const RuntimeSetup& runtimes)
    : options_(options),
      listener_(listener),
      launch_(launch),
      destination_(options, listener, code_watch_, platform::process_is_alive) {
  shared_.layout = SharedSession::kLayout;
  shared_.settings = options.settings;
  shared_.features = options.features;
  shared_.pool.set_trace_room(options.ring_size || options.every_ns ? INT64_MAX
                                                                    : static_cast<int64_t>(options.trace_size));
  shared_.host.hold();
  shared_.processes_expected.store(1);
  choose_source();
  began_ = platform::now();
  shared_.stop_at.store(options.duration_ns ? began_ + *options.duration_ns : platform::kNever);
  describe(began_);
  if ((options.features & recorder::feature_bit(STROBO_FEATURE_POWER)) != 0) open_energy_meter();
  for (const auto& [name, value] : runtimes.variables()) {
    listener.on_message("to name the script's functions, " + name + " is set to '" + value +
                        "'. To leave it alone: --runtimes none");
  }
  try {
    launch_.start(options.command, host_.address(), runtimes.variables());
  } catch (const std::system_error& error) {
    throw CommandError(error.what(), kCannotRun);
  }
  own_cpu_before_ = platform::own_cpu_time();
}

void Session::choose_source() {
  if (!platform::has_interrupts() && options_.settings.source != format::Source::kAuto) {
    throw std::runtime_error("--source is for Linux: here Strobo suspends each thread to sample it.");
  }
  if (!options_.settings.wants_user_clocks() || options_.settings.mode == format::Mode::kTrace) return;
  const std::optional<platform::Obstacle> obstacle = platform::warm_up_user_clocks();
  if (!obstacle) return;
  if (options_.settings.source == format::Source::kPerf) {
    throw std::runtime_error("cannot use --source perf: " + obstacle->cause + ". " + obstacle->remedy +
                             " Without --source, Strobo uses CPU timers.");
  }
  shared_.settings.source = format::Source::kCpuTimer;
  destination_.notice(
      "CPU timers took the samples, since " + obstacle->cause + ". `strobo doctor` says what to change.",
      platform::now());
}

void Session::describe(int64_t now) {
  std::string command;
  for (const std::string& argument : options_.command) command += argument + '\0';
  const std::string features = feature_list(options_.features);
  constexpr size_t kLongestCommand = 16 << 10;
  const std::chrono::nanoseconds unix_time = std::chrono::system_clock::now().time_since_epoch();
  destination_.begin({.time = static_cast<uint64_t>(now),
                      .unix_time = static_cast<uint64_t>(unix_time.count()),
                      .interval_ns = options_.settings.recorded_interval(),
                      .mode = options_.settings.mode,
                      .source = options_.settings.source,
                      .max_frames = options_.settings.max_frames,
                      .platform = platform::platform_name(),
                      .writer = "strobo " STROBO_VERSION,
                      .command = std::string_view(command).substr(0, kLongestCommand),
                      .features = features,
                      .clock = options_.settings.clock});
}

void Session::open_energy_meter() {
  const char* obstacle = energy_.open();
  if (obstacle != nullptr) destination_.notice(obstacle, began_);
}

// It is the whole machine's, and stands with the first process.
void Session::read_energy() {
  constexpr uint32_t kFirstProcess = 1;
  if (totals().pids.empty()) return;
  const int64_t now = platform::now();
  for (const platform::EnergyMeter::Package& package : energy_.read()) {
    std::vector<uint8_t> record;
    profile::append_record(record,
                           format::Counter{static_cast<uint64_t>(std::min(now, shared_.stop_at.load())),
                                           package.counter_name.data(), std::bit_cast<uint64_t>(package.joules())});
    destination_.add(kFirstProcess, record, now);
  }
}

void Session::drain(bool last) {
  const int64_t now = platform::now();
  drain_->drain(now, last, [&](uint32_t process, format::Bytes records) {
    write([&] { destination_.add(process, records, now); });
  });
  write([&] { read_energy(); });
}

void Session::write(const std::function<void()>& work) try {
  if (!failed_) work();
} catch (const std::runtime_error& error) {
  failed_ = true;
  shared_.stop_at.store(0);
  listener_.on_message(std::string("recording stopped: ") + error.what());
}

// An earlier recording keeps its place until there is something to put there.
void Session::flush() {
  if (failed_ || shared_.last_process_key.load() == 0 || lacks_calls()) return;
  write([&] { destination_.flush(platform::now()); });
  next_flush_ = platform::now() + kFlushPeriod;
}

void Session::step(int64_t deadline) {
  const Launch::Event event = launch_.wait(std::min(deadline, platform::now() + kDrainPeriod), host_.wake_handle());
  asked_to_end_ |= event == Launch::Event::kAskedToEnd;
  if (event == Launch::Event::kAskedToSuspend) {
    listener_.on_suspend();
    Launch::suspend();
  }
  host_.serve();
  drain(false);
  code_watch_.look(destination_.definitions().pids(), platform::now());
  if (lacks_calls() && platform::now() - began_ > 2 * kSecond && !std::exchange(told_of_no_calls_, true)) {
    listener_.on_message("nothing has reported a call to trace so far.");
  }
  if (platform::now() < next_flush_) return;
  flush();
  listener_.on_progress(destination_.progress(platform::now() - began_));
}

// The count is read first: a process writes its record before it is counted.
bool Session::others_live() {
  const bool all_checked_in = static_cast<int32_t>(shared_.processes_expected.load()) <= 0;
  drain(false);
  return destination_.definitions().any_process_lives(platform::process_is_alive) ||
         (!all_checked_in && platform::now() < shared_.last_expected_at.load() + kTimeToCheckIn);
}

void Session::wait_for_others() {
  int64_t window_end = platform::now() + kBusyWindow;
  int64_t cpu_before = destination_.totals().cpu_ns;
  bool told = false;
  while (options_.wait != Wait::kNone && !asked_to_end_ && !is_stopped() && others_live()) {
    step(platform::now() + 10 * kMillisecond);
    if (platform::now() < window_end) continue;
    if (options_.wait == Wait::kBusy && destination_.totals().cpu_ns - cpu_before < kBusyCpu) return;
    if (!std::exchange(told, true)) {
      listener_.on_message("the command has ended; still recording the processes that it left. Ctrl-C stops that.");
    }
    window_end = platform::now() + kBusyWindow;
    cpu_before = destination_.totals().cpu_ns;
  }
}

Saved Session::run() {
  while (!launch_.end() && !is_stopped()) step(shared_.stop_at.load());
  wait_for_others();
  const int64_t end = std::min(platform::now(), shared_.stop_at.load());
  shared_.stop_at.store(end);
  destination_.stop_at(end);
  for (const int64_t settled = platform::now() + kTimeToSettle; platform::now() < settled && others_live();)
    step(settled);
  drain(true);

  using Outcome = format::SessionEnd::Outcome;
  const std::optional<platform::CommandEnd>& command = launch_.end();
  destination_.end({.time = static_cast<uint64_t>(end),
                    .outcome = !command             ? Outcome::kStillRunning
                               : command->signalled ? Outcome::kSignalled
                                                    : Outcome::kExited,
                    .code = command ? static_cast<uint32_t>(command->code) : 0,
                    .command_cpu_ns = command ? static_cast<uint64_t>(command->cpu_ns) : 0,
                    .collector_cpu_ns = static_cast<uint64_t>(platform::own_cpu_time() - own_cpu_before_)});
  flush();
  return finish();
}

Saved Session::finish() {
  if (lacks_calls()) {
    listener_.on_message(
        "nothing was traced: no call was reported. Build with -finstrument-functions, or use a runtime that reports "
        "calls, as Lua does with -l strobo.");
  } else if (!destination_.is_published() && !failed_) {
    listener_.on_message(launch_.end() ? "nothing was recorded: the command ended before Strobo's agent started in it."
                                       : "nothing was recorded: the duration ended before Strobo's agent started.");
  }
  if (const std::string wanted = options_.settings.threads.data();
      !wanted.empty() && !destination_.totals().has_threads) {
    listener_.on_message("no thread matched --threads " + wanted + ". Record without it to see the threads' names.");
  }
  try {
    const bool went_wrong = failed_ || (launch_.end() && !launch_.end()->is_ordinary());
    return destination_.close(went_wrong);
  } catch (const std::runtime_error& error) {
    listener_.on_message(error.what());
    return {};
  }
}

}  // namespace

void check_command(const std::string& name) {
  const std::string path = platform::find_command(name);
  const ProgramKind kind = platform::inspect_program(path.c_str());
  if (kind == ProgramKind::kLoadsAgent) return;
  if (kind == ProgramKind::kMissing) {
    throw CommandError(path.empty()
                           ? "cannot find the command '" + name + "' in PATH. Check its spelling, or give its path."
                           : "cannot run " + path + ": it, or the interpreter on its first line, does not exist.",
                       kNotFound);
  }
  if (kind == ProgramKind::kNotExecutable) {
    throw CommandError(
        "cannot run " + path + ": it is not an executable file. " + std::string(platform::remedy_for(kind)),
        kCannotRun);
  }
  throw CommandError("cannot profile " + path + ": it " + std::string(platform::why_unprofiled(kind)) +
                         ", so the loader will not put Strobo's agent in it. " +
                         std::string(platform::remedy_for(kind)),
                     kCannotRun);
}

std::string feature_list(uint64_t features) {
  std::string list;
  for (uint32_t feature = 1; feature < recorder::feature_names.size(); ++feature) {
    if ((features & recorder::feature_bit(feature)) == 0) continue;
    list.append(list.empty() ? "" : ",").append(recorder::feature_names.at(feature));
  }
  return list;
}

platform::CommandEnd record(const Options& options, Listener& listener) {
  platform::prepare_clock();
  check_command(options.command[0]);
  const bool has_stacks = options.settings.mode != format::Mode::kTrace;
  const RuntimeSetup runtimes(options.runtimes.value_or(
      has_stacks ? runtimes_of(platform::find_command(options.command[0])) : std::vector<std::string>()));
  std::optional<Launch> launch(std::in_place);
  std::optional<Session> session(std::in_place, options, listener, *launch, runtimes);
  const Saved saved = session->run();
  const bool lacks_calls = session->lacks_calls();
  std::vector<uint32_t> pids(session->totals().pids.begin(), session->totals().pids.end());
  session.reset();

  const bool outlives_recording = !launch->end();
  bool has_names = outlives_recording && listener.on_saved(saved);
  while (!launch->end()) {
    if (launch->wait(platform::now() + kSecond, platform::kNoHandle) == Launch::Event::kAskedToSuspend)
      Launch::suspend();
  }
  platform::CommandEnd end = *launch->end();
  launch.reset();  // Naming can be slow, and Ctrl-C may now cut it short.
  if (!outlives_recording) has_names = listener.on_saved(saved);
  std::erase_if(pids, platform::process_is_alive);
  if (has_names) runtimes.clean_up(pids, saved.code_files);
  if (lacks_calls && !end.signalled && end.code == 0) end.code = 1;
  return end;
}

}  // namespace strobo::session
