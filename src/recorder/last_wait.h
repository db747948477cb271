// Keeps the place where a thread was last seen to wait, and writes the time that it spends off its core. For the helper
// only. SIGNAL-SAFE.
#pragma once

#include <algorithm>

#include "platform/clock.h"
#include "recorder/core.h"

namespace strobo::recorder {

inline void keep_last_wait(Thread& thread, std::span<const uint64_t> frames, format::StackEnd end, const Scopes& scopes,
                           const std::array<char, 24>& cause) {
  auto& wait = thread.life.last_wait;
  wait.cause = cause;
  wait.end = end;
  wait.depth = std::min(frames.size(), thread.wait_frames.size());
  std::copy_n(frames.begin(), wait.depth, thread.wait_frames.begin());
  wait.seen_at = wait.still_at = platform::now();
  wait.scopes = scopes;
  if (!scopes.records.empty()) {
    uint8_t* kept = thread.life.annotations.load()->for_last_wait.data();
    wait.scopes.records = {kept, std::ranges::copy(scopes.records, kept).out};
  }
}

struct OffCore {
  format::ThreadState state;
  WaitStack stack;
  int64_t end_time;
  int64_t duration;
};

inline void write_off_core(Output& output, Outlets& outlets, ScopeBuffer& scratch, const Thread& thread,
                           const OffCore& time) {
  format::Sample sample{
      .thread = thread.life.key,
      .time = static_cast<uint64_t>(time.end_time),
      .duration_ns = static_cast<uint64_t>(time.duration),
      .state = time.state,
      .end = time.stack == WaitStack::kBorrowed ? format::StackEnd::kBorrowed : format::StackEnd::kUnsampled};
  if (const auto& wait = thread.life.last_wait; time.stack == WaitStack::kLastWait) {
    // Not before any module that its walk has recorded.
    sample.time = std::max(time.end_time, wait.seen_at);
    sample.end = wait.end;
    sample.frames = thread.wait_frames.first(wait.depth);
    if (time.state == format::ThreadState::kBlocked) sample.wait = wait.cause.data();
    const Annotations* annotations = thread.life.annotations.load();
    if (annotations != nullptr) annotations->describe(sample, wait.scopes, std::min(time.end_time, wait.still_at));
  }
  for (const size_t index : Sinks(output.watching(thread.life.sinks.load()))) {
    if (!outlets.write_sample(output, index, sample, &scratch))
      output.count(sink_bit(index), &Sink::dropped_buffer_full);
  }
}

}  // namespace strobo::recorder
