// What the recorder keeps for a thread that annotates, or has registered. SIGNAL-SAFE.
#pragma once

#include <strobo/strobo.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <optional>

#include "platform/threads.h"
#include "recorder/fiber.h"
#include "recorder/outlets.h"
#include "recorder/quick_clock.h"
#include "recorder/scopes.h"
#include "recorder/thread_trace.h"
#include "recorder/vocabulary.h"
#include "unwind/walker.h"

namespace strobo::recorder {

struct Thread;

// It lives in zeroed pages, most of which are never touched, and stays with its slot. A walker's memory follows it.
struct Annotations {
  strobo_fiber own_work;
  std::atomic<strobo_fiber*> switched_to;  // Or null. Stored by the thread, with release.

  // For the thread itself, outside its handler.
  Thread* thread;                               // Null while no thread has it.
  std::array<strobo_scope_stack**, 9> holders;  // The thread's variable in each copy of the library.
  bool is_marking;
  uint32_t tasks_posted;
  QuickClock clock;
  Outlets markers;
  std::optional<unwind::Walker> walker;

  std::atomic<bool> has_event_loop;  // Set by the thread; it orders nothing.
  platform::ThreadName given_name;   // Under Core::membership.
  uint64_t drops_counted;            // For the helper.

  // Each is for the one that it names.
  ScopeBuffer for_handler, reduced_for_handler, for_last_wait, for_marker, reduced_for_marker;
  std::array<uint8_t, 32 << 10> marker_fields;
  std::array<uint8_t, 64 << 10> marker_stack;
  ThreadTrace trace;

  static Annotations& of(strobo_scope_stack& stack) { return *strobo_fiber::of(stack).runner; }

  strobo_fiber& fiber() {
    strobo_fiber* other = switched_to.load(std::memory_order_acquire);
    return other != nullptr ? *other : own_work;
  }
  strobo_scope_stack& scopes() { return fiber().scopes; }

  // Completes a sample with what the thread had said of itself at `time`.
  void describe(format::Sample& sample, const Scopes& said, int64_t time) const {
    sample.scopes = said.records;
    sample.program_state = state_names.at(said.state);
    if (has_event_loop.load(std::memory_order_relaxed)) {
      sample.delay_ns = std::max<int64_t>(time - said.event_since.value_or(time), 0);
    }
  }
};

}  // namespace strobo::recorder
