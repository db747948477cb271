// One thread's entries and exits, on their way to the sink that traces. SIGNAL-SAFE.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>

#include "format/runtimes.h"
#include "platform/mutex.h"
#include "recorder/output.h"
#include "unwind/address_space.h"

namespace strobo::recorder {

// The helper writes `sink` and `clock`, and then `run` with release. A thread that runs out of room clears `run`.
struct Tracing {
  std::atomic<uint32_t> run{0};  // 0 while no trace is live. It is new after each start and each pause.
  std::atomic<uint32_t> sink{0};
  std::atomic<format::TraceClock> clock{};
  std::atomic<uint32_t> measured_run{0};  // The cost of an event has been recorded for it.
  uint32_t last_run = 0;                  // For the helper.
};

inline constinit Tracing tracing;

// Zeroed memory is an empty one.
class ThreadTrace {
 public:
  static constexpr size_t kDeepest = 4096, kMostEvents = 1024;

  // For the thread alone: its open calls, as library/tracer.cpp follows them.
  struct Call {
    uint64_t frame;
    uint64_t sp;           // For a native call; otherwise that of the call before.
    uint64_t key;          // A runtime's number for it, or a native function's return address.
    uint64_t reported_at;  // Where a native one's entry was reported from.
    bool is_native;
    bool was_walked;  // It was found on the stack, and may be of a function that reports nothing.
  };
  struct Own {
    uint32_t run;
    uint32_t depth;
    bool is_busy;
    bool has_cpu_clock;
    uint8_t next_module, last_module;
    std::array<unwind::Range, 8> modules;  // That have been recorded.
    std::array<Call, kDeepest> calls;
  } own;

  // These are for the thread too. With `thread` 0, the events go nowhere.
  void begin(uint32_t run, uint32_t thread);
  bool is_full() const { return size_.load(std::memory_order_relaxed) == kMostEvents; }
  void add(format::Calls::Event kind, uint64_t frame, int64_t time, int64_t cpu) {
    const uint32_t size = size_.load(std::memory_order_relaxed);
    events_[size] = {frame, time, cpu, kind};
    size_.store(size + 1, std::memory_order_release);
  }
  void empty(const Output& output);

  // For the helper: writes what there is, and that the open calls have lasted until `time`.
  void flush(const Output& output, uint32_t run, int64_t time, std::optional<int64_t> cpu);

  void after_fork() { mutex_.reset(); }

 private:
  struct Event {
    uint64_t frame;
    int64_t time, cpu;
    format::Calls::Event kind;
  };
  class Batch;

  void write(const Output& output, const Event* last);

  // The thread appends and then stores `size_` with release. All else is under the mutex, as is emptying.
  std::atomic<uint32_t> size_;
  platform::Mutex mutex_;
  uint32_t run_, thread_;
  uint32_t written_;
  uint32_t depth_;
  int64_t time_, cpu_;  // Of the last event that was written; 0 before the first.
  std::array<Event, kMostEvents> events_;
  std::array<uint64_t, kDeepest> open_;
  std::array<uint8_t, (kDeepest + 3 * (kMostEvents + 1)) * format::kMaxVarintSize> bytes_;
};

}  // namespace strobo::recorder
