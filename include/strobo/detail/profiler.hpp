// The flight recorder. Include <strobo/strobo.hpp>, not this file.
#pragma once

#include <strobo/strobo.h>
#include <strobo/detail/basics.hpp>

#include <array>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace strobo {

#ifdef _WIN32
using Descriptor = intptr_t;  // A HANDLE.
#else
using Descriptor = int;
#endif

namespace detail {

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

}  // namespace detail

enum class Mode {
  kWall = STROBO_MODE_WALL,
  kCpu = STROBO_MODE_CPU,
  kStates = STROBO_MODE_STATES,
  kTrace = STROBO_MODE_TRACE
};
enum class TraceClock { kWall = STROBO_CLOCK_WALL, kThreadCpu = STROBO_CLOCK_THREAD_CPU, kDual = STROBO_CLOCK_DUAL };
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

namespace detail {

template <typename Use>
Status with_raw(const ProfilerOptions& options, Use use) {
  const std::string threads = joined(options.threads);
  const std::string names = joined(options.features);
  const strobo_profiler_options raw = {sizeof raw,
                                       options.interval.count(),
                                       static_cast<strobo_mode>(options.mode),
                                       threads.c_str(),
                                       names.c_str(),
                                       options.ring_bytes,
                                       options.ring_file.empty() ? nullptr : options.ring_file.c_str(),
                                       options.save_gap.count()};
  return use(&raw);
}

}  // namespace detail

struct TraceOptions {
  TraceClock clock = TraceClock::kWall;
  intptr_t stream = -1;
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
    strobo_profiler* profiler = nullptr;
    status_ = detail::with_raw(options, [&](const strobo_profiler_options* raw) {
      return Status::of(strobo_profiler_create, raw, &profiler);
    });
    handle_.reset(profiler);
  }

  const Status& status() const { return status_; }

  Status start() { return call(strobo_profiler_start); }
  Status start_trace(const TraceOptions& options = {}) {
    const strobo_trace_options raw = {sizeof raw, static_cast<strobo_clock>(options.clock), options.stream};
    return call(strobo_profiler_start_trace, &raw);
  }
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

  Status gather(const std::string& path, const std::vector<Descriptor>& descriptors, GatherOptions options = {}) {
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

}  // namespace strobo
