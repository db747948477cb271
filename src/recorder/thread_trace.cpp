// SIGNAL-SAFE.
#include "recorder/thread_trace.h"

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
    for (const uint64_t frame : std::span(trace.open_).first(trace.depth_)) put_frame(frame);
    events_ = out_;
  }

  // Each takes at least a nanosecond, so that no call is lost between two others.
  void add(const Event& event) {
    const int64_t elapsed = std::max<int64_t>(event.time - trace_.time_, 1);
    trace_.time_ += elapsed;
    out_ = format::put_varint(out_, elapsed << Calls::kEventBits | event.kind);
    if (has_cpu_) {
      const int64_t cpu = std::max<int64_t>(event.cpu - trace_.cpu_, 0);
      trace_.cpu_ += cpu;
      out_ = format::put_varint(out_, cpu);
    }
    if (event.kind == Calls::kExit) {
      --trace_.depth_;
    } else if (event.kind != Calls::kNothing) {
      put_frame(trace_.open_[trace_.depth_++] = event.frame);
    }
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
  void put_frame(uint64_t frame) {
    if (format::frame_kind(frame) == format::FrameKind::kScript)
      script_functions.record({&frame, 1}, output_, sink_, writer_);
    out_ = format::put_varint(out_, format::zigzag(frame - std::exchange(last_frame_, frame)));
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
  for (; written_ < size; ++written_) batch.add(events_[written_]);
  if (last != nullptr && last->time > time_) batch.add(*last);
  batch.finish();
}

}  // namespace strobo::recorder
