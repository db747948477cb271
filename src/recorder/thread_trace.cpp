// SIGNAL-SAFE.
#include "recorder/thread_trace.h"

#include <cstring>
#include <utility>

#include "recorder/script_functions.h"

namespace strobo::recorder {

using format::Calls;

// One Calls record in the making.
class ThreadTrace::Batch {
 public:
  Batch(ThreadTrace& trace, const Output& output)
      : trace_(trace),
        output_(output),
        sink_(tracing.sink.load()),
        pool_(*output[sink_].pool.load()),
        writer_(pool_, output[sink_].process.load(), true),
        has_cpu_(tracing.clock.load() != format::TraceClock::kWall),
        start_(trace.time_),
        out_(trace.bytes_.data()) {
    for (const uint64_t frame : std::span(trace.open_).first(trace.depth_)) out_ = put_frame(out_, frame, last_frame_);
    events_ = out_;
  }

  // Each takes at least a nanosecond, so that no call is lost between two others. The state is in local variables,
  // since any byte that is written could be a member's.
  void add(std::span<const Event> events) {
    uint8_t* out = out_;
    int64_t time = trace_.time_;
    uint64_t last_frame = last_frame_;
    uint64_t* open = trace_.open_.data() + trace_.depth_;
    const bool has_cpu = has_cpu_;
    for (const Event event : events) {
      const int64_t elapsed = std::max<int64_t>(event.time - time, 1);
      time += elapsed;
      out = format::put_varint(out, elapsed << Calls::kEventBits | event.kind);
      if (has_cpu) {
        const int64_t cpu = std::max<int64_t>(event.cpu - trace_.cpu_, 0);
        trace_.cpu_ += cpu;
        out = format::put_varint(out, cpu);
      }
      if (event.kind == Calls::kExit) {
        --open;
      } else if (event.kind != Calls::kNothing) {
        out = put_frame(out, *open++ = event.frame, last_frame);
      }
    }
    out_ = out;
    trace_.time_ = time;
    last_frame_ = last_frame;
    trace_.depth_ = open - trace_.open_.data();
  }

  // A trace with a hole would give wrong counts, so it ends at the first record that finds no room.
  void finish() {
    const Calls calls{static_cast<uint64_t>(trace_.time_), trace_.thread_, static_cast<uint64_t>(start_),
                      format::text_of({trace_.bytes_.data(), events_}), format::text_of({events_, out_})};
    const bool fits = calls.thread == 0 || (pool_.take_trace_room(out_ - trace_.bytes_.data()) && writer_.write(calls));
    writer_.close();
    if (uint32_t run = trace_.run_; !fits && tracing.run.compare_exchange_strong(run, 0)) {
      output_.write(sink_bit(sink_), format::TraceState{.time = calls.start, .overflowed = true});
    }
  }

 private:
  uint8_t* put_frame(uint8_t* out, uint64_t frame, uint64_t& last) {
    if (format::frame_kind(frame) == format::FrameKind::kScript) record_function(frame);
    return format::put_varint(out, format::zigzag(frame - std::exchange(last, frame)));
  }

  [[gnu::noinline]] void record_function(uint64_t frame) {
    script_functions.record({&frame, 1}, output_, sink_, writer_);
  }

  ThreadTrace& trace_;
  const Output& output_;
  size_t sink_;
  ChunkPool& pool_;
  ChunkWriter writer_;
  bool has_cpu_;
  int64_t start_;
  uint8_t* out_;
  uint8_t* events_ = nullptr;
  uint64_t last_frame_ = 0;
};

void ThreadTrace::begin(uint32_t run, uint32_t thread) {
  const platform::Lock lock(mutex_);
  run_ = run;
  thread_ = thread;
  written_ = depth_ = 0;
  time_ = cpu_ = 0;
  size_.store(0);
}

void ThreadTrace::empty(const Output& output) {
  const platform::Lock lock(mutex_);
  if (run_ == tracing.run.load()) write(output, nullptr);
  written_ = 0;
  size_.store(0);
}

// Not for ever: the thread may have left a handler by `longjmp` while it held the mutex.
void ThreadTrace::flush(const Output& output, uint32_t run, int64_t time, std::optional<int64_t> cpu) {
  if (!mutex_.lock_before(platform::now() + 100 * platform::kMillisecond)) return;
  const Event now{0, time, cpu.value_or(0), Calls::kNothing};
  if (run_ == run) write(output, &now);
  mutex_.unlock();
}

void ThreadTrace::write(const Output& output, const Event* last) {
  const uint32_t size = size_.load(std::memory_order_acquire);
  if (written_ == size && (last == nullptr || depth_ == 0)) return;
  if (time_ == 0) {
    time_ = events_[0].time - 1;
    cpu_ = events_[0].cpu;
  }
  Batch batch(*this, output);
  batch.add(std::span(events_).first(size).subspan(std::exchange(written_, size)));
  if (last != nullptr && last->time > time_) batch.add({last, 1});
  batch.finish();
}

}  // namespace strobo::recorder
