// A flight recorder: one of the recorder's sinks, a store, and the keeper thread that moves chunks between them.
#pragma once

#include <strobo/strobo.h>

#include <atomic>
#include <cstdint>

#include "library/crew.h"
#include "library/options.h"
#include "library/process.h"
#include "library/ring_file.h"
#include "library/save_request.h"
#include "library/store.h"

struct strobo_profiler {};

namespace strobo::library {

// The public functions are those of strobo.h.
class Profiler : public strobo_profiler {
 public:
  using Handle = strobo_profiler;

  // What is chosen at each start.
  struct Run {
    format::Mode mode;
    format::TraceClock clock = format::TraceClock::kWall;
    intptr_t stream = platform::kNoDescriptor;
    bool is_pulled = false;           // It is a stream too, which waits for pull().
    int64_t stream_room = INT64_MAX;  // For a trace.
  };

  static strobo_status create(const strobo_profiler_options* options, strobo_profiler** profiler, strobo_error* error);
  Profiler() = default;
  explicit Profiler(const Options& options) : options_(options) {}
  Profiler(const Profiler&) = delete;
  Profiler& operator=(const Profiler&) = delete;
  ~Profiler();

  strobo_status start(Error error);
  strobo_status start_trace(Error error, const strobo_trace_options* options);
  strobo_status stop(Error error);
  strobo_status pause(Error error) { return change_phase(error, STROBO_RUNNING, STROBO_PAUSED); }
  strobo_status resume(Error error) { return change_phase(error, STROBO_PAUSED, STROBO_RUNNING); }
  strobo_status get_info(Error error, strobo_profiler_info* info);

  strobo_status save(Error error, const char* path, int64_t since);
  strobo_status save_to_descriptor(Error error, intptr_t descriptor, int64_t since);
  strobo_status save_to_memory(Error error, void** bytes, size_t* size, int64_t since);
  strobo_status request_save(Error error, const strobo_save_request* request);  // SIGNAL-SAFE.
  strobo_status gather(Error error, const strobo_gather_request* request);
  strobo_status recent_states(Error error, uint64_t thread_id, int64_t window_ns, int64_t* ns_by_state);

  // Stops and saves a running profiler that nobody else uses. `exit` may come from a handler that has interrupted
  // `malloc`, so the keeper does the work.
  strobo_status finish_at_exit(Error error, const char* path);

  // For the control. Its thread is not the program's, and is not registered.
  strobo_status start_for_caller(Error error, const Run& run);
  strobo_phase phase() const { return phase_.load(); }
  const Options& options() const { return options_; }
  strobo_status copy_recording(Error error, int64_t since, Blocks& blocks, bool with_end = true);
  // Takes what a stream has recorded since the last call. Once it has stopped, that has the recording's end.
  strobo_status pull(Error error, bool with_waits, Array<uint8_t>& blocks);
  struct Extent {
    int64_t start, end;
    bool is_full;
  };
  Extent extent();

 private:
  class Reading;

  void catch_up_with_fork();
  strobo_status start_as(Error error, const Run& run);
  strobo_status start_sink(Error error, const Run& run);
  strobo_status stop_sink(Error error);
  strobo_status launch(Error error, const Run& run);
  void halt();
  strobo_status change_phase(Error error, strobo_phase from, strobo_phase to);

  // On the keeper.
  void keep(Crew& crew);
  int begin_recording(RingFile& file);
  void serve_request(Crew& crew, const SaveRequest::Details& request);
  void drain(RingFile& file, bool is_last);
  void write_stream(bool is_last);

  Options options_;
  ForkWatch forks_;

  // For starting and stopping. It is taken before the other lock, and the keeper never takes it.
  platform::Mutex control_;
  std::atomic<bool> is_destroyed_{false};  // A callback may still try to start it again.
  Crews crews_;
  size_t seat_ = 0;
  std::atomic<strobo_phase> phase_{STROBO_STOPPED};  // Also read without the lock.

  platform::Mutex data_;
  Store store_;
  bool has_sink_ = false;
  uint32_t opening_ = 0;  // What the chunks of this run carry.
  bool is_pulled_ = false;
  int64_t started_at_ = 0, stopped_at_ = 0;
  std::atomic<recorder::ChunkPool*> pool_{nullptr};  // Also read without the lock: it is never unmapped.

  // Between the keeper and the others. Each change is followed by a ring of the pool's doorbell.
  static constexpr int kNotReady = -1;
  std::atomic<int> readiness_{kNotReady};  // Then 0, or the system's error number.
  std::atomic<bool> is_stopping_{false};
  intptr_t stream_ = platform::kNoDescriptor;  // These two are the keeper's until it ends.
  int stream_failure_ = 0;
  SaveRequest request_;
  Outcome last_outcome_{nullptr, nullptr};  // Of a requested save; the keeper's until it ends.
};

}  // namespace strobo::library
