// Strobo's C++ interface: inline RAII over strobo.h, which says what each call does. docs/library.md is the manual.
// Nothing here throws, apart from std::bad_alloc. Nor may a callback.
#pragma once

#include <strobo/strobo.h>

#include <array>
#include <chrono>
#include <compare>
#include <concepts>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace strobo {

using Duration = std::chrono::nanoseconds;

struct Clock {
  using rep = Duration::rep;
  using period = Duration::period;
  using duration = Duration;
  using time_point = std::chrono::time_point<Clock>;
  static constexpr bool is_steady = true;  // NOLINT(readability-identifier-naming): the standard's name.
  static time_point now() { return time_point(Duration(strobo_now())); }
};
using Time = Clock::time_point;

// True if all went well. It allocates nothing, so a signal handler may have one.
class Status {
 public:
  Status() { error_.message[0] = '\0'; }
  Status(strobo_status code, std::string_view message) : code_(code) {
    error_.message[message.copy(error_.message, sizeof error_.message - 1)] = '\0';
  }

  // Calls a function of strobo.h, adding its last argument.
  template <typename Function, typename... Arguments>
  static Status of(Function function, Arguments... arguments) {
    Status status;
    status.code_ = function(arguments..., &status.error_);
    return status;
  }

  explicit operator bool() const { return code_ == STROBO_OK; }
  strobo_status code() const { return code_; }
  const char* message() const { return error_.message; }

 private:
  strobo_status code_ = STROBO_OK;
  strobo_error error_;
};

namespace detail {

template <auto kRelease>
struct Release {
  template <typename Handle>
  void operator()(Handle* handle) const {
    kRelease(handle);
  }
};

inline std::string joined(const std::vector<std::string>& words) {
  std::string text;
  for (const std::string& word : words) text += (text.empty() ? "" : ",") + word;
  return text;
}

inline std::vector<std::string> split(std::string_view text) {
  std::vector<std::string> words;
  for (size_t end = 0; !text.empty(); text.remove_prefix(end == std::string_view::npos ? text.size() : end + 1)) {
    words.emplace_back(text.substr(0, end = text.find(',')));
  }
  return words;
}

inline int64_t ns_of(Time time) { return time.time_since_epoch().count(); }

// A macro, since a compiler that does not optimise still drops what follows a plain `false`.
#ifdef STROBO_DISABLE
#define STROBO_IS_ACTIVE false
#else
#define STROBO_IS_ACTIVE (strobo_is_active() != 0)
#endif

// A C string or anything like a std::string_view. The length of the former is taken only when it is needed.
template <typename Text>
concept IsText = requires(const Text& text) { strobo_inline_text(text); };

class Scoped {
 public:
  Scoped(const Scoped&) = delete;
  Scoped& operator=(const Scoped&) = delete;

 protected:
  Scoped() = default;
  ~Scoped() = default;
  [[gnu::always_inline]] strobo_scope* scope() { return &scope_; }

#ifdef STROBO_DISABLE
  void end() {}
  void end_span() {}
#else
  [[gnu::always_inline]] void end() { strobo_inline_end(&scope_); }
  [[gnu::always_inline]] void end_span() { strobo_inline_end_span(&scope_); }
#endif

 private:
  strobo_scope scope_{};
};

}  // namespace detail

// ---- The process and its threads ----

struct Config {
  int signal = 0;
  std::optional<bool> always_annotate{};
};

inline Status configure(const Config& config) {
  strobo_config raw = {sizeof raw, config.signal, 0};
  if (config.always_annotate) raw.always_annotate = *config.always_annotate ? 1 : -1;
  return Status::of(strobo_configure, &raw);
}

inline uint64_t thread_id() { return strobo_thread_id(); }

inline Status register_thread(const std::string& name = {}) {
  return Status::of(strobo_thread_register, name.empty() ? nullptr : name.c_str());
}

// One that is built in, or else the program's own.
class Feature {
 public:
  explicit Feature(const std::string& name) : status_(Status::of(strobo_feature_define, name.c_str(), &id_)) {}
  const Status& status() const { return status_; }
  bool is_active() const { return STROBO_IS_ACTIVE && id_ != 0 && strobo_feature_is_active(id_) != 0; }

 private:
  strobo_feature id_ = 0;
  Status status_;
};

inline std::vector<std::string> features() {
  std::vector<std::string> names;
  while (const char* name = strobo_feature_at(names.size(), nullptr)) names.emplace_back(name);
  return names;
}

// STROBO_STATE_NONE if it cannot be added; strobo_state_define says why.
inline strobo_state define_state(const std::string& name) {
  strobo_state state = STROBO_STATE_NONE;
  strobo_state_define(name.c_str(), &state, nullptr);
  return state;
}

// ---- Annotations ----

class Label : detail::Scoped {
 public:
  template <detail::IsText Name, detail::IsText Category = std::string_view, detail::IsText Text = std::string_view>
  [[gnu::always_inline]] explicit Label(const Name& name, const Category& category = {}, const Text& text = {}) {
    if (STROBO_IS_ACTIVE) strobo_inline_label(scope(), STROBO_FIRST_THREE(name, category, text, ), 0, 0);
  }
  [[gnu::always_inline]] ~Label() { end(); }
};

class Tag : detail::Scoped {
 public:
  [[gnu::always_inline]] Tag(const detail::IsText auto& key, const detail::IsText auto& value) {
    if (STROBO_IS_ACTIVE) strobo_inline_tag(scope(), STROBO_TEXT(key), STROBO_TEXT(value));
  }
  [[gnu::always_inline]] ~Tag() { end(); }
};

class State : detail::Scoped {
 public:
  [[gnu::always_inline]] explicit State(strobo_state state) {
    if (STROBO_IS_ACTIVE) strobo_inline_state(scope(), state);
  }
  [[gnu::always_inline]] ~State() { end(); }
};

class Event : detail::Scoped {
 public:
  [[gnu::always_inline]] explicit Event(Time queued = {}) {
    if (STROBO_IS_ACTIVE) strobo_event_begin(scope(), detail::ns_of(queued));
  }
  [[gnu::always_inline]] ~Event() { end(); }
};

struct Bytes {
  int64_t count;
};

// It points to its texts.
struct Field : strobo_field {
  template <std::integral Number>
  Field(std::string_view key, Number value)
      : Field(key, std::same_as<Number, bool> ? STROBO_FIELD_FLAG : STROBO_FIELD_INTEGER, static_cast<int64_t>(value)) {
  }
  Field(std::string_view key, Duration value) : Field(key, STROBO_FIELD_DURATION, value.count()) {}
  Field(std::string_view key, Bytes value) : Field(key, STROBO_FIELD_BYTES, value.count) {}
  Field(std::string_view key, std::floating_point auto value) : Field(key, STROBO_FIELD_REAL, 0) { real = value; }
  Field(std::string_view key, std::string_view value) : Field(key, STROBO_FIELD_TEXT, 0) { text = STROBO_TEXT(value); }

 private:
  Field(std::string_view key, strobo_field_type kind, int64_t value)
      : strobo_field{STROBO_TEXT(key), kind, value, 0, {}} {}
};

// Empty while no profiler runs.
class Backtrace {
 public:
  Backtrace() = default;
  [[gnu::always_inline]] static Backtrace take() {
    Backtrace backtrace;
#ifndef STROBO_DISABLE
    if (STROBO_IS_ACTIVE) backtrace.handle_ = {strobo_backtrace_take(), strobo_backtrace_free};
#endif
    return backtrace;
  }
  const strobo_backtrace* handle() const { return handle_.get(); }

 private:
  std::unique_ptr<strobo_backtrace, void (*)(strobo_backtrace*)> handle_{nullptr, nullptr};
};

struct MarkerDetails {
  std::string_view category{};
  std::initializer_list<Field> fields{};
  Time start{};  // If given, the marker is a span from then.
  Time end{};
  bool with_stack = false;
  const Backtrace* backtrace = nullptr;
};

namespace detail {

inline strobo_marker_details raw_details(const MarkerDetails& details) {
  static_assert(sizeof(Field) == sizeof(strobo_field));
  return {sizeof(strobo_marker_details), STROBO_TEXT(details.category),
          details.fields.begin(),        details.fields.size(),
          ns_of(details.start),          ns_of(details.end),
          details.with_stack ? 1 : 0,    details.backtrace != nullptr ? details.backtrace->handle() : nullptr};
}

}  // namespace detail

[[gnu::always_inline]] inline void mark(const detail::IsText auto& name) {
  if (STROBO_IS_ACTIVE) strobo_marker(STROBO_TEXT(name), nullptr);
}

[[gnu::always_inline]] inline void mark(const detail::IsText auto& name, const MarkerDetails& details) {
  if (STROBO_IS_ACTIVE) {
    const strobo_marker_details raw = detail::raw_details(details);
    strobo_marker(STROBO_TEXT(name), &raw);
  }
}

[[gnu::always_inline]] inline void counter(const detail::IsText auto& name, double value) {
  if (STROBO_IS_ACTIVE) strobo_counter(STROBO_TEXT(name), value);
}

// Goes into the queue with a piece of work.
class Task {
 public:
  [[gnu::always_inline]] static Task post(const detail::IsText auto& name) {
    Task task;
    if (STROBO_IS_ACTIVE) strobo_task_post(&task.raw_, STROBO_TEXT(name));
    return task;
  }

 private:
  friend class Span;
  strobo_task raw_{};
};

struct FrameNumber {
  uint64_t number;
};

// An interval on the thread's timeline: a plain one, a frame, or the run of a task.
class Span : detail::Scoped {
 public:
  [[gnu::always_inline]] explicit Span(const detail::IsText auto& name) {
    if (STROBO_IS_ACTIVE) strobo_span_begin(scope(), STROBO_TEXT(name));
  }
  [[gnu::always_inline]] explicit Span(FrameNumber frame) {
    if (STROBO_IS_ACTIVE) strobo_frame_begin(scope(), frame.number);
  }
  [[gnu::always_inline]] Span(const detail::IsText auto& name, const Task& task) {
    if (STROBO_IS_ACTIVE) strobo_task_begin(scope(), &task.raw_, STROBO_TEXT(name));
  }
  [[gnu::always_inline]] ~Span() { end_span(); }

  // Ends it now, with a category, fields or a stack.
  [[gnu::always_inline]] void finish([[maybe_unused]] const MarkerDetails& details = {}) {
#ifndef STROBO_DISABLE
    if (scope()->stack == nullptr) return;
    const strobo_marker_details raw = detail::raw_details(details);
    strobo_span_end(scope(), &raw);
#endif
  }
};

class Track {
 public:
  explicit Track(const std::string& name, double ticks_per_second = 0) {
    strobo_track* track = nullptr;
    status_ = Status::of(strobo_track_create, name.c_str(), ticks_per_second, &track);
    handle_.reset(track);
  }
  const Status& status() const { return status_; }
  void calibrate(uint64_t ticks, Time time = Clock::now()) {
    strobo_track_calibrate(handle_.get(), ticks, detail::ns_of(time));
  }
  void span(const detail::IsText auto& name, uint64_t start_ticks, uint64_t end_ticks) {
    if (STROBO_IS_ACTIVE) strobo_track_span(handle_.get(), STROBO_TEXT(name), start_ticks, end_ticks);
  }

 private:
  Status status_;
  std::unique_ptr<strobo_track, detail::Release<strobo_track_destroy>> handle_;
};

// ---- The flight recorder ----

enum class Mode { kWall = STROBO_MODE_WALL, kCpu = STROBO_MODE_CPU, kStates = STROBO_MODE_STATES };
enum class Phase { kStopped = STROBO_STOPPED, kRunning = STROBO_RUNNING, kPaused = STROBO_PAUSED };

struct ProfilerOptions {
  Duration interval = std::chrono::milliseconds(1);
  Mode mode = Mode::kWall;
  std::vector<std::string> threads{};
  std::vector<std::string> features{};
  uint64_t ring_bytes = 16 << 20;
  std::string ring_file{};
  Duration save_gap = std::chrono::seconds(10);
};

struct ProfilerInfo {
  Phase phase = Phase::kStopped;
  Mode mode = Mode::kWall;
  Duration interval{};
  std::vector<std::string> threads;
  std::vector<std::string> features;
  uint64_t ring_bytes = 0;
  uint64_t ring_position = 0;
  uint64_t ring_generation = 0;
};

// With neither, everything is saved. With both, the later start holds.
struct SaveOptions {
  Duration last{};
  Time since{};
};

// A plain function, since a signal handler cannot make a std::function.
struct SaveRequest {
  Duration before{};
  Duration after{};
  strobo_done done = nullptr;
  void* context = nullptr;
};

struct GatherOptions {
  Duration timeout = std::chrono::seconds(5);
  SaveOptions range{};
  std::function<void(const Status&)> done{};
};

// If its options are wrong, every call returns that error.
class Profiler {
 public:
  explicit Profiler(const ProfilerOptions& options = {}) {
    const std::string threads = detail::joined(options.threads);
    const std::string names = detail::joined(options.features);
    const strobo_profiler_options raw = {sizeof raw,
                                         options.interval.count(),
                                         static_cast<strobo_mode>(options.mode),
                                         threads.c_str(),
                                         names.c_str(),
                                         options.ring_bytes,
                                         options.ring_file.empty() ? nullptr : options.ring_file.c_str(),
                                         options.save_gap.count()};
    strobo_profiler* profiler = nullptr;
    status_ = Status::of(strobo_profiler_create, &raw, &profiler);
    handle_.reset(profiler);
  }

  const Status& status() const { return status_; }

  Status start() { return call(strobo_profiler_start); }
  Status stop() { return call(strobo_profiler_stop); }
  Status pause() { return call(strobo_profiler_pause); }
  Status resume() { return call(strobo_profiler_resume); }

  ProfilerInfo info() {
    strobo_profiler_info raw{};
    raw.size = sizeof raw;
    if (!call(strobo_profiler_get_info, &raw)) return {};
    return {static_cast<Phase>(raw.phase),
            static_cast<Mode>(raw.mode),
            Duration(raw.interval_ns),
            detail::split(raw.threads),
            detail::split(raw.features),
            raw.ring_bytes,
            raw.ring_position,
            raw.ring_generation};
  }

  Status save(const std::string& path, const SaveOptions& options = {}) {
    return call(strobo_profiler_save, path.c_str(), start_of(options));
  }
  Status save_to_descriptor(intptr_t descriptor, const SaveOptions& options = {}) {
    return call(strobo_profiler_save_to_descriptor, descriptor, start_of(options));
  }
  Status save_to_memory(std::string& bytes, const SaveOptions& options = {}) {
    void* data = nullptr;
    size_t size = 0;
    const Status status = call(strobo_profiler_save_to_memory, &data, &size, start_of(options));
    const std::unique_ptr<void, detail::Release<strobo_free>> owner(data);
    if (status) bytes.assign(static_cast<const char*>(data), size);
    return status;
  }

  // Async-signal-safe.
  Status request_save(const char* path, const SaveRequest& request = {}) {
    const strobo_save_request raw = {sizeof raw,   path,           request.before.count(), request.after.count(),
                                     request.done, request.context};
    return call(strobo_profiler_request_save, &raw);
  }

  Status gather(const std::string& path, const std::vector<int>& descriptors, GatherOptions options = {}) {
    using Done = decltype(options.done);
    const std::vector<intptr_t> wide(descriptors.begin(), descriptors.end());
    const auto finish = [](void* context, strobo_status code, const char* message) {
      const std::unique_ptr<Done> done(static_cast<Done*>(context));
      if (*done) (*done)(Status(code, message));
    };
    auto* done = new Done(std::move(options.done));
    const strobo_gather_request raw = {
        sizeof raw, path.c_str(), wide.data(), wide.size(), start_of(options.range), options.timeout.count(),
        finish,     done};
    const Status status = call(strobo_profiler_gather, &raw);
    if (!status) delete done;
    return status;
  }

  // By state; all zero on an error.
  std::array<Duration, STROBO_STATE_COUNT> recent_states(Duration window, uint64_t thread = 0) {
    std::array<int64_t, STROBO_STATE_COUNT> raw{};
    call(strobo_profiler_recent_states, thread, window.count(), raw.data());
    std::array<Duration, STROBO_STATE_COUNT> times{};
    for (size_t state = 0; state < raw.size(); ++state) times[state] = Duration(raw[state]);
    return times;
  }

 private:
  template <typename Function, typename... Arguments>
  Status call(Function function, Arguments... arguments) {
    return status_ ? Status::of(function, handle_.get(), arguments...) : status_;
  }

  static int64_t start_of(const SaveOptions& options) {
    const Time start = options.last > Duration::zero() ? Clock::now() - options.last : Time();
    return detail::ns_of(start > options.since ? start : options.since);
  }

  Status status_;
  std::unique_ptr<strobo_profiler, detail::Release<strobo_profiler_destroy>> handle_;
};

// ---- Scheduled sampling ----

struct Burst {
  struct Module {
    uint64_t base = 0;
    std::string build_id;
    std::string path;
    auto operator<=>(const Module&) const = default;
  };
  struct Frame {
    uint64_t address = 0;
    int32_t module = -1;
    auto operator<=>(const Frame&) const = default;
  };
  struct Sample {
    std::vector<Frame> frames;  // Innermost first.
    uint32_t count = 1;
    bool whole = false;
    auto operator<=>(const Sample&) const = default;
  };

  uint64_t thread_id = 0;
  std::vector<Module> modules;
  std::vector<Sample> samples;
  Duration duration{};
  Duration period{};
};

namespace detail {

inline std::vector<Burst> copy_bursts(const strobo_burst* raw) {
  std::vector<Burst> bursts;
  for (; raw != nullptr; raw = raw->next) {
    bursts.push_back({raw->thread_id, {}, {}, Duration(raw->duration_ns), Duration(raw->period_ns)});
    for (const strobo_module& module : std::span(raw->modules, raw->module_count)) {
      bursts.back().modules.push_back({module.base, module.build_id, module.path});
    }
    for (const strobo_sample& sample : std::span(raw->samples, raw->sample_count)) {
      bursts.back().samples.push_back({{}, sample.count, sample.whole != 0});
      for (const strobo_frame& frame : std::span(sample.frames, sample.frame_count)) {
        bursts.back().samples.back().frames.push_back({frame.address, frame.module});
      }
    }
  }
  return bursts;
}

}  // namespace detail

inline std::vector<Burst> take_pending_bursts() {
  const std::unique_ptr<const strobo_burst, detail::Release<strobo_bursts_free>> raw(strobo_bursts_take());
  return detail::copy_bursts(raw.get());
}

struct SamplerOptions {
  Duration initial_delay{};
  uint32_t bursts = 1;
  Duration burst_interval = std::chrono::seconds(10);
  uint32_t samples_per_burst = 300;
  Duration sampling_interval = std::chrono::milliseconds(100);
  bool keep_order = false;
  std::function<void(std::vector<Burst>)> done{};  // Without it, bursts go to take_pending_bursts.
};

class Sampler {
 public:
  explicit Sampler(uint64_t thread, SamplerOptions options = {})
      : done_(std::make_shared<Done>(std::move(options.done))) {
    const strobo_sampler_options raw = {sizeof raw,
                                        options.initial_delay.count(),
                                        options.bursts,
                                        options.burst_interval.count(),
                                        options.samples_per_burst,
                                        options.sampling_interval.count(),
                                        options.keep_order ? 1 : 0,
                                        *done_ ? finish : nullptr,
                                        this};
    strobo_sampler* sampler = nullptr;
    status_ = Status::of(strobo_sampler_create, thread, &raw, &sampler);
    handle_.reset(sampler);
  }
  Sampler(const Sampler&) = delete;
  Sampler& operator=(const Sampler&) = delete;
  ~Sampler() = default;

  const Status& status() const { return status_; }
  Status start() { return status_ ? Status::of(strobo_sampler_start, handle_.get()) : status_; }
  void stop() { strobo_sampler_stop(handle_.get()); }

 private:
  using Done = decltype(SamplerOptions::done);

  static void finish(void* self, const strobo_burst* bursts) {
    const std::shared_ptr<Done> done = static_cast<Sampler*>(self)->done_;  // It may destroy the sampler.
    (*done)(detail::copy_bursts(bursts));
  }

  std::shared_ptr<Done> done_;
  Status status_;
  std::unique_ptr<strobo_sampler, detail::Release<strobo_sampler_destroy>> handle_;  // Last, so that it goes first.
};

}  // namespace strobo

#undef STROBO_IS_ACTIVE

// As strobo::mark(name, details), but the details are built only while a profiler runs.
#ifndef STROBO_DISABLE
#define STROBO_MARK_WITH(name, ...) (strobo_is_active() ? ::strobo::mark(name, __VA_ARGS__) : (void)0)
#else
#define STROBO_MARK_WITH(name, ...) ((void) noexcept(::strobo::mark(name, __VA_ARGS__)))
#endif
