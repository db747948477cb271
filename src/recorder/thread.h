// All that the recorder keeps about one thread, grouped by who may touch it. SIGNAL-SAFE.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <span>

#include "format/sample.h"
#include "platform/interrupts.h"
#include "platform/mutex.h"
#include "platform/threads.h"
#include "recorder/annotations.h"
#include "recorder/cpu_ledger.h"
#include "recorder/outlets.h"
#include "recorder/wait_ledger.h"
#include "recorder/weaver.h"
#include "unwind/walker.h"

namespace strobo::recorder {

// How a thread's samples reach one sink.
struct Feed {
  // For the handler. The first so many frames of walk number `walk` are those of the sink's previous sample.
  uint32_t walk = 0;
  uint32_t shared = 0;
  // For the handler too, but the helper resets them. A sink slower than the thread's clock gets a sample for each of
  // its own periods in `credit`.
  std::atomic<int64_t> credit{0};
  std::atomic<int64_t> dropped_ns{0};  // Its samples were dropped: it goes to no stack.
  std::atomic<int64_t> balance{0};     // What the thread's ledger owed this sink, each time that it was started afresh.
};

// One life of a slot. It is built before the slot's id is published, and others reach it only through that id or
// through a request, so the fields that never change need no more ordering.
struct ThreadLife {
  uint32_t key = 0;
  bool is_main = false;
  int64_t started_at = 0;

  // For the thread, its handler and the helper. Each stands alone; a stale value costs at most one sample.
  std::atomic<SinkMask> sinks{0};  // Those that select it.
  std::atomic<bool> armed{false};
  std::atomic<bool> has_user_clock{false};
  std::atomic<bool> muted{false};       // Set by the thread, while it can take no interrupts.
  std::atomic<bool> discovered{false};  // Cleared under Core::membership, if it registers after all.
  std::atomic<int64_t> period{platform::kMillisecond};
  std::atomic<int64_t> last_sample_at{0};
  std::atomic<Annotations*> annotations{nullptr};  // Stored by the thread, with release.
  CpuLedger cpu;

  // For the thread's handler alone, and for the thread itself while it takes no interrupts.
  platform::StackBounds stack;  // Empty if unknown. The helper reads it only once it has found `annotations`.
  std::optional<unwind::Walker> walker;
  uint32_t walks = 0;
  CostLimit cost_limit;
  std::array<Feed, kSinks> feeds;
  Outlets outlets;

  // As the first group.
  platform::CpuTimer timer;
  std::atomic<int64_t> first_period_ends{0};  // In CPU time; 0 once the user clock repeats.
  std::atomic<int64_t> clock_asked_at{0};

  // Written by the thread before it posts kBegin and kEnd.
  WaitLedger::Reading begin, end;
  platform::ThreadName last_name;

  // For the helper alone, once it has been told of the thread.
  SinkMask described_to = 0;
  bool described_as_discovered = false;
  platform::ThreadName name;
  bool is_deaf = false;  // It blocks the signal, or may.
  std::optional<int64_t> cpu_when_deaf;
  uint8_t reviews_due = 0;  // Soon, since it may be about to change.
  int64_t cpu_when_reviewed = 0;
  int64_t cpu_when_interrupted = 0;
  std::optional<size_t> user_clock;  // In the clock pool.
  int64_t first_period = 0;
  std::optional<WaitLedger> waits;
  struct {
    size_t depth = 0;  // Of Thread::wait_frames.
    format::StackEnd end = format::StackEnd::kUnsampled;
    std::array<char, 24> cause{};
    int64_t seen_at = 0;
    int64_t cpu = 0;
    int64_t still_at = 0;  // The last time that it was known to be in this wait.
    Scopes scopes;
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
  Weaver handler_weaver, own_weaver;         // The second is for the thread itself, outside its handler.
  Annotations* annotation_memory = nullptr;  // Mapped by the first of its threads that needs it.

  // 0 while no living thread has the slot. Stored with release once `life` is ready.
  std::atomic<platform::ThreadId> id{0};
  platform::ThreadId last_id = 0;  // The same, but it stays for the helper's last dealings with the thread.

  // The registry's links.
  std::atomic<uint32_t> next_free{0};
  std::atomic<uint32_t> requests{0};
  Thread* next_request = nullptr;
  platform::Doorbell answers;  // Rung when the helper has served requests.

  std::optional<size_t> place;  // In the roster; for the helper alone.

  ThreadLife life;
};

}  // namespace strobo::recorder
