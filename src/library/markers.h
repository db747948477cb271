// Markers, spans, counters and tasks, written by the thread that makes them. None takes a lock or allocates.
#pragma once

#include <strobo/strobo.h>

#include <algorithm>
#include <atomic>
#include <string_view>
#include <utility>

#include "format/annotations.h"
#include "library/backtrace.h"
#include "recorder/annotations.h"

namespace strobo::library {

// The use of a thread's writers and buffers. False in a handler that has interrupted another.
class Marking {
 public:
  explicit Marking(strobo_scope_stack& stack)
      : flag_(recorder::Annotations::of(stack).is_marking), is_first_(!std::exchange(flag_, true)) {
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }
  Marking(const Marking&) = delete;
  Marking& operator=(const Marking&) = delete;
  ~Marking() {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    flag_ = !is_first_;
  }

  explicit operator bool() const { return is_first_; }

 private:
  bool& flag_;
  bool is_first_;
};

inline std::string_view view_of(strobo_text text, size_t most = STROBO_SCOPE_TEXT_BYTES) {
  return {text.data, text.data != nullptr ? std::min(text.size, most) : 0};
}

// Those that select the thread.
recorder::SinkMask sinks_of(const recorder::Annotations& annotations);

// These two are for the holder of a Marking. The second gives a Marker's `stack`, which holds until the next.
recorder::ChunkWriter& writer_to(recorder::Annotations& annotations, size_t sink);
std::string_view encode_stack(recorder::Annotations& annotations, size_t sink, format::Sample sample);

void mark_with_details(strobo_scope_stack& stack, recorder::SinkMask sinks, strobo_text name,
                       const strobo_marker_details& details, CallSite site);

// Counts it as dropped in any sink that has no room.
void write_marker(strobo_scope_stack& stack, recorder::SinkMask sinks, const format::Marker& marker);

// As in table.h.
void begin_event(strobo_scope_stack* stack, int64_t queued_ns);
void begin_span(strobo_scope_stack* stack, strobo_text name);
void begin_frame(strobo_scope_stack* stack, uint64_t number);
void begin_task(strobo_scope_stack* stack, const strobo_task* task, strobo_text name);
void end_span(strobo_scope_stack* stack, uint32_t offset, const strobo_marker_details* details, uintptr_t caller);
void mark(strobo_scope_stack* stack, strobo_text name, const strobo_marker_details* details, uintptr_t caller);
void set_counter(strobo_scope_stack* stack, strobo_text name, double value);
void post_task(strobo_scope_stack* stack, strobo_task* task, strobo_text name);

}  // namespace strobo::library
