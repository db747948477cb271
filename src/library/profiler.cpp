// A profiler's life, and its keeper.
#include "library/profiler.h"

#include <algorithm>

#include "platform/hosting.h"
#include "platform/memory.h"
#include "platform/modules.h"
#include "recorder/instance.h"
#include "recorder/sinks.h"

namespace strobo::library {
namespace {

using platform::kMillisecond;

// Each is for the holder of its seat. A forked child finds them empty.
constinit std::array<recorder::ChunkPool*, kSeats> pools{};
std::atomic<uint32_t> last_opening{0};

size_t sink_of(size_t seat) { return seat + 1; }

recorder::ChunkPool* pool_of(size_t seat) {
  if (pools[seat] == nullptr) {
    void* memory = platform::reserve_pages(sizeof(recorder::ChunkPool));
    if (memory != nullptr) platform::keep_from_children(memory, sizeof(recorder::ChunkPool));
    pools[seat] = static_cast<recorder::ChunkPool*>(memory);
  }
  return pools[seat];
}

}  // namespace

strobo_status Profiler::create(const strobo_profiler_options* options, strobo_profiler** result,
                               strobo_error* raw_error) {
  static constexpr strobo_profiler_options kDefaults = STROBO_PROFILER_DEFAULTS;
  const platform::Uncancelled uncancelled;
  const Error error(raw_error);
  if (result == nullptr) return error.invalid("The place for the profiler is NULL.");
  *result = nullptr;
  if (const strobo_status status = start_library(error)) return status;
  auto* profiler = make<Profiler>();
  if (profiler == nullptr) return error.no_memory();
  const strobo_status status = profiler->options_.read(options != nullptr ? *options : kDefaults, error);
  if (status != STROBO_OK) unmake(std::exchange(profiler, nullptr));
  *result = profiler;
  return status;
}

Profiler::~Profiler() {
  is_destroyed_.store(true);
  stop(Error(nullptr));
  crews_.await_callbacks();
}

void Profiler::catch_up_with_fork() {
  notice_fork();
  forks_.catch_up([&] {
    control_.reset();
    data_.reset();
    crews_.forget();
    store_.forget();
    request_.forget();
    has_sink_ = false;
    phase_.store(STROBO_STOPPED);
  });
}

strobo_status Profiler::start(Error error) {
  catch_up_with_fork();
  own_annotations();
  const platform::Undisturbed undisturbed;
  const platform::Lock lock(control_);
  if (is_destroyed_.load()) return error.fail(STROBO_WRONG_STATE, "The profiler is being destroyed.");
  if (phase_.load() != STROBO_STOPPED) return error.fail(STROBO_WRONG_STATE, "The profiler has already started.");
  if (const strobo_status status = take_seat(error, options_.settings.mode != format::Mode::kStates, seat_))
    return status;
  if (const strobo_status status = launch(error)) {
    halt();
    return status;
  }
  phase_.store(STROBO_RUNNING);
  return STROBO_OK;
}

strobo_status Profiler::launch(Error error) {
  recorder::ChunkPool* pool = pool_of(seat_);
  if (pool == nullptr) return error.no_memory();
  pool->promise_patience();
  {
    const platform::Lock lock(data_);
    if (!store_.reset(options_.ring_bytes)) return error.no_memory();
    pool_.store(pool);
    opening_ = last_opening.fetch_add(1) + 1;
    has_sink_ = true;
  }
  readiness_.store(kNotReady);
  is_stopping_.store(false);
  const auto keep = [](void* self, Crew& crew, bool /*has_descriptors*/) { static_cast<Profiler*>(self)->keep(crew); };
  if (!crews_.start("strobo:keeper", keep, this)) return error.no_thread();
  pool->doorbell().wait_until([&] { return readiness_.load() != kNotReady; });
  if (readiness_.load() != 0)
    return error.system(readiness_.load(), "create the ring file ", options_.ring_file.data());
  if (recorder::open_sink(sink_of(seat_), *pool, opening_, options_.settings, options_.features)) return STROBO_OK;
  if (!recorder::core->stopped.load()) return error.no_thread();
  return error.fail(STROBO_SYSTEM, "Sampling has ended in this process: `strobo record` has said why.");
}

strobo_status Profiler::stop(Error error) {
  catch_up_with_fork();
  const platform::Undisturbed undisturbed;
  const platform::Lock lock(control_);
  if (phase_.load() == STROBO_STOPPED) return error.fail(STROBO_WRONG_STATE, "The profiler is not running.");
  recorder::close_sink(sink_of(seat_));
  halt();
  recorder::await_idle_helper();
  phase_.store(STROBO_STOPPED);
  return STROBO_OK;
}

strobo_status Profiler::finish_at_exit(Error error, const char* path) {
  constexpr int64_t kPatience = 30 * platform::kSecond;
  const platform::Undisturbed undisturbed;
  recorder::close_sink(sink_of(seat_));
  if (path[0] != '\0') request_.make({.path = path}, platform::now(), 0, error);
  is_stopping_.store(true);
  pool_.load()->doorbell().ring();
  if (!crews_.await_worker(platform::now() + kPatience))
    return error.fail(STROBO_TIMEOUT, "The save at exit took too long.");
  return error.fail(last_outcome_.status, last_outcome_.error.message);
}

void Profiler::halt() {
  recorder::ChunkPool* pool = pools[seat_];
  is_stopping_.store(true);
  if (pool != nullptr) pool->doorbell().ring();
  crews_.await_worker();
  {
    const platform::Lock lock(data_);
    has_sink_ = false;
  }
  if (pool != nullptr) pool->discard_bytes();
  leave_seat(seat_);
}

strobo_status Profiler::change_phase(Error error, strobo_phase from, strobo_phase to) {
  catch_up_with_fork();
  const platform::Undisturbed undisturbed;
  const platform::Lock lock(control_);
  if (phase_.load() != from) {
    const bool is_stopped = phase_.load() == STROBO_STOPPED;
    return error.fail(STROBO_WRONG_STATE, "The profiler is ",
                      is_stopped            ? "not running."
                      : to == STROBO_PAUSED ? "already paused."
                                            : "not paused.");
  }
  recorder::set_paused(sink_of(seat_), to == STROBO_PAUSED);
  phase_.store(to);
  return STROBO_OK;
}

void Profiler::keep(Crew& crew) {
  platform::Doorbell& doorbell = pool_.load()->doorbell();
  const int64_t pause = (options_.ring_file[0] != '\0' ? 25 : 100) * kMillisecond;
  RingFile file;
  const int failure = begin_recording(file);
  if (failure == 0) request_.open();
  readiness_.store(failure);
  doorbell.ring();
  if (failure != 0) return;
  for (;;) {
    const uint32_t rung = doorbell.rung();
    const bool is_stopping = is_stopping_.load();
    const SaveRequest::Details* request = request_.pending();
    if (request != nullptr && (is_stopping || platform::now() >= request->due)) {
      serve_request(crew, *request);
      continue;
    }
    const bool is_last = is_stopping && request_.close();
    drain(file, is_last);
    if (is_last) return;
    const int64_t next = platform::now() + (is_stopping ? kMillisecond : pause);
    doorbell.wait(rung, request != nullptr ? std::min(next, request->due) : next);
  }
}

int Profiler::begin_recording(RingFile& file) {
  std::array<char, 1024> arguments{};
  const bool is_private = options_.is_private();
  const std::string_view command = is_private ? "" : platform::read_command(arguments);
  const std::string_view executable = platform::executable_path();
  const auto now = static_cast<uint64_t>(platform::now());
  const platform::Lock lock(data_);
  stopped_at_ = 0;
  store_.begin({.time = now,
                .unix_time = static_cast<uint64_t>(platform::unix_time()),
                .interval_ns = static_cast<uint64_t>(options_.settings.interval_ns),
                .mode = options_.settings.mode,
                .source = recorder::core->settings.source,
                .max_frames = recorder::core->settings.max_frames,
                .platform = platform::platform_name(),
                .writer = "libstrobo " STROBO_VERSION,
                .command = command,
                .by_library = true,
                .features = options_.feature_names.data()},
               {now, platform::process_id(), platform::parent_process_id(),
                is_private ? platform::impersonal_path(executable) : executable, command});
  return options_.ring_file[0] != '\0' ? file.create(options_.ring_file.data(), store_) : 0;
}

void Profiler::serve_request(Crew& crew, const SaveRequest::Details& request) {
  Outcome& outcome = last_outcome_ = {request.done, request.context};
  outcome.status = save(Error(&outcome.error), request.path.data(), request.since);
  request_.finish();
  if (outcome.done == nullptr) return;
  if (auto* copy = make<Outcome>(outcome)) {
    crew.call_back(*copy);
  } else {
    outcome.done(outcome.context, outcome.status, outcome.error.message);
  }
}

// A file must hold all that it can, since the process may be killed. Otherwise chunks are left a while to fill.
void Profiler::drain(RingFile& file, bool is_last) {
  constexpr int64_t kOldestOpenChunk = 250 * kMillisecond;
  const platform::Lock lock(data_);
  const bool takes_all = is_last || options_.ring_file[0] != '\0';
  store_.drain(*pool_.load(), opening_, platform::now() - (takes_all ? 0 : kOldestOpenChunk), is_last);
  const auto now = static_cast<uint64_t>(platform::now());
  if (const int failure = file.update(store_); failure != 0) {
    strobo_error cause{};
    Error(&cause).system(failure, "keep the ring file up to date");
    store_.definitions().add(format::Notice{now, cause.message});
  }
  if (!is_last) return;
  stopped_at_ = static_cast<int64_t>(now);
  file.finish({.time = now});
}

}  // namespace strobo::library
