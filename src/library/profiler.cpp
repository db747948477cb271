// A profiler's life.
#include "library/profiler.h"

#include "library/hooks.h"
#include "library/runtimes.h"
#include "library/tracer.h"
#include "platform/memory.h"
#include "recorder/instance.h"
#include "recorder/sinks.h"

namespace strobo::library {
namespace {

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

strobo_status Profiler::start(Error error) { return start_as(error, {options_.sampling_mode}); }

strobo_status Profiler::start_trace(Error error, const strobo_trace_options* options) {
  static constexpr strobo_trace_options kDefaults = STROBO_TRACE_DEFAULTS;
  if (options == nullptr) options = &kDefaults;
  if (const strobo_status status = error.check_size(options, "strobo_trace_options")) return status;
  std::underlying_type_t<strobo_clock> clock = 0;  // A C program can store any number there.
  memcpy(&clock, &options->clock, sizeof clock);
  if (clock > STROBO_CLOCK_DUAL) return error.invalid("The clock must be wall, thread CPU or dual.");
  if (options->stream != platform::kNoDescriptor && !platform::is_open(options->stream)) {
    return error.invalid("The descriptor is not open.");
  }
  return start_as(error, {format::Mode::kTrace, static_cast<format::TraceClock>(clock), options->stream});
}

strobo_status Profiler::start_as(Error error, const Run& run) {
  catch_up_with_fork();
  own_annotations();
  return start_for_caller(error, run);
}

strobo_status Profiler::start_for_caller(Error error, const Run& run) {
  if (run.mode == format::Mode::kTrace && !hook_instrumented_functions() && !has_tracing_runtime()) {
    return error.fail(STROBO_WRONG_STATE,
                      "Nothing reports calls: build with -finstrument-functions, or register a runtime that traces.");
  }
  tell_runtimes();
  const strobo_status status = start_sink(error, run);
  tell_runtimes();
  return status;
}

strobo_status Profiler::start_sink(Error error, const Run& run) {
  const platform::Undisturbed undisturbed;
  const platform::Lock lock(control_);
  if (is_destroyed_.load()) return error.fail(STROBO_WRONG_STATE, "The profiler is being destroyed.");
  if (phase_.load() != STROBO_STOPPED) return error.fail(STROBO_WRONG_STATE, "The profiler has already started.");
  if (const strobo_status status = take_seat(error, run.mode, seat_)) return status;
  if (const strobo_status status = launch(error, run)) {
    halt();
    return status;
  }
  install_hooks(sink_of(seat_));
  phase_.store(STROBO_RUNNING);
  return STROBO_OK;
}

strobo_status Profiler::launch(Error error, const Run& run) {
  recorder::ChunkPool* pool = pool_of(seat_);
  if (pool == nullptr) return error.no_memory();
  pool->promise_patience();
  const bool streams = run.stream != platform::kNoDescriptor;
  // A ring's regions are not filled to the last byte, and it must not wrap.
  pool->set_trace_room(streams || run.is_pulled ? run.stream_room : static_cast<int64_t>(options_.ring_bytes / 8 * 7));
  {
    const platform::Lock lock(data_);
    if (!store_.reset(options_.ring_bytes)) return error.no_memory();
    options_.settings.mode = run.mode;
    options_.settings.clock = run.clock;
    stream_ = run.stream;
    is_pulled_ = run.is_pulled;
    stream_failure_ = 0;
    pool_.store(pool);
    opening_ = last_opening.fetch_add(1) + 1;
    has_sink_ = true;
  }
  readiness_.store(kNotReady);
  is_stopping_.store(false);
  const auto keep = [](void* self, Crew& crew, bool has_descriptors) {
    auto& profiler = *static_cast<Profiler*>(self);
    profiler.keep(crew);
    if (has_descriptors && profiler.stream_ != platform::kNoDescriptor) platform::close_descriptor(profiler.stream_);
  };
  if (!crews_.start("strobo:keeper", keep, this, std::span(&stream_, streams ? 1 : 0))) return error.no_thread();
  pool->doorbell().wait_until([&] { return readiness_.load() != kNotReady; });
  if (readiness_.load() != 0)
    return error.system(readiness_.load(), "create the ring file ", options_.ring_file.data());
  if (recorder::open_sink(sink_of(seat_), *pool, opening_, options_.settings, options_.features)) return STROBO_OK;
  if (!recorder::core->stopped.load()) return error.no_thread();
  return error.fail(STROBO_SYSTEM, "Sampling has ended in this process: `strobo record` has said why.");
}

strobo_status Profiler::stop(Error error) {
  catch_up_with_fork();
  const strobo_status status = stop_sink(error);
  tell_runtimes();
  return status;
}

strobo_status Profiler::stop_sink(Error error) {
  const platform::Undisturbed undisturbed;
  const platform::Lock lock(control_);
  if (phase_.load() == STROBO_STOPPED) return error.fail(STROBO_WRONG_STATE, "The profiler is not running.");
  recorder::close_sink(sink_of(seat_));
  halt();
  recorder::await_idle_helper();
  phase_.store(STROBO_STOPPED);
  return error.system(stream_failure_, "write the trace to its descriptor");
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

}  // namespace strobo::library
