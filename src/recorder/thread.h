// All that the recorder keeps about one thread, grouped by who may touch it. SIGNAL-SAFE.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <span>

#include "format/sample.h"
#include "platform/interrupts.h"
#include "platform/threads.h"
#include "recorder/chunk_writer.h"
#include "recorder/cpu_ledger.h"
#include "recorder/wait_ledger.h"
#include "unwind/walker.h"

namespace strobo::recorder {

// One life of a slot. It is built before the slot's id is published, and others reach it only through that id or
// through a request, so the fields that never change need no more ordering.
struct ThreadLife {
  uint32_t key = 0;
  bool is_main = false;
  bool discovered = false;
  platform::StackBounds stack;  // Empty if unknown.
  int64_t started_at = 0;

  // For the thread's handler alone, and for the thread itself before its first interrupt and after its last.
  ChunkWriter writer;
  std::optional<unwind::Walker> walker;
  bool walker_matches_writer = false;  // The previous walk is the chunk's previous sample.
  CostLimit cost_limit;

  // For both the handler and the helper. Each stands alone; a stale value costs at most one sample.
  CpuLedger cpu;
  platform::CpuTimer timer;
  std::atomic<bool> was_selected{false};
  std::atomic<bool> armed{false};
  std::atomic<bool> has_user_clock{false};
  std::atomic<bool> muted{false};             // Set by the thread, while it can take no interrupts.
  std::atomic<int64_t> first_period_ends{0};  // In CPU time; 0 once the user clock repeats.
  std::atomic<int64_t> skipped_ns{0};         // Backed off: it goes to the next sample.
  std::atomic<int64_t> dropped_ns{0};         // Its samples were dropped: it goes to no stack.
  std::atomic<int64_t> last_sample_at{0};
  std::atomic<int64_t> clock_asked_at{0};

  // Written by the thread before it posts kBegin and kEnd.
  WaitLedger::Reading begin, end;

  // For the helper alone, once it has been told of the thread.
  bool selected = false;
  platform::ThreadName name;
  int64_t cpu_when_named = 0;
  int64_t cpu_when_interrupted = 0;
  std::optional<size_t> user_clock;  // In the clock pool.
  int64_t first_period = 0;
  std::optional<WaitLedger> waits;
  struct {
    size_t depth = 0;  // Of Thread::wait_frames.
    format::StackEnd end = format::StackEnd::kUnsampled;
    std::array<char, 24> cause{};
    int64_t seen_at = 0;
  } last_wait;
};

// A slot in the registry. Slots are reused and never unmapped, so a late interrupt can always look at one.
struct Thread {
  // What a thread can ask of the helper.
  enum Request : uint8_t {
    kEnlist = 1,  // Look after me.
    kBegin = 2,   // The program's own code starts now.
    kEnd = 4,
    kReview = 8,  // My name has changed, or I am muted.
    kGiveClock = 16,
    kRepeatClock = 32,
  };

  platform::Cookie cookie = 0;
  platform::StackBounds interrupt_stack;
  void* walker_memory = nullptr;
  std::span<uint64_t> wait_frames;

  // 0 while no living thread has the slot. Stored with release once `life` is ready.
  std::atomic<platform::ThreadId> id{0};
  platform::ThreadId last_id = 0;  // The same, but it stays for the helper's last dealings with the thread.

  // The registry's links.
  std::atomic<uint32_t> next_free{0};
  std::atomic<uint32_t> requests{0};
  Thread* next_request = nullptr;
  std::atomic<uint32_t> answers{0};  // Goes up when the helper has served requests.

  std::optional<size_t> place;  // In the roster; for the helper alone.

  ThreadLife life;
};

}  // namespace strobo::recorder
