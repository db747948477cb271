// From one sample of a running thread to each sink that is due one. For the thread's handler. SIGNAL-SAFE.
#pragma once

#include <algorithm>
#include <array>

#include "recorder/core.h"
#include "recorder/thread_lifecycle.h"

namespace strobo::recorder {

using Weights = std::array<int64_t, kSinks>;

// Returns the sinks that are due a sample.
inline SinkMask share_out(const Output& output, ThreadLife& life, SinkMask sinks, int64_t weight, Weights& weights) {
  for (const size_t index : Sinks(sinks)) {
    Feed& feed = life.feeds[index];
    const int64_t period = output[index].period.load(std::memory_order_relaxed);
    weights[index] = weight;
    if (const int64_t overpaid = -feed.balance.load(std::memory_order_relaxed); overpaid > period) {
      const int64_t repaid = std::min(overpaid - period, weight / 2);
      feed.balance.fetch_add(repaid, std::memory_order_relaxed);
      weights[index] -= repaid;
    }
    if (period <= life.period.load(std::memory_order_relaxed)) continue;
    const int64_t credit = feed.credit.load(std::memory_order_relaxed) + weights[index];
    feed.credit.store(credit % period, std::memory_order_relaxed);
    weights[index] = credit - credit % period;
    if (weights[index] == 0) sinks &= ~sink_bit(index);
  }
  return sinks;
}

// Brings each feed's count of shared frames up to this walk.
inline void follow_walk(ThreadLife& life, SinkMask sinks, const WovenStack& walk) {
  for (const size_t index : Sinks(sinks)) {
    Feed& feed = life.feeds[index];
    feed.shared = feed.walk == life.walks ? std::min<size_t>(feed.shared, walk.unchanged) : 0;
    feed.walk = life.walks + 1;
  }
  ++life.walks;
}

inline void deliver(Core& core, Thread& thread, size_t index, format::Sample& sample, bool spoiled) {
  ThreadLife& life = thread.life;
  Feed& feed = life.feeds[index];
  Annotations* annotations = life.annotations.load(std::memory_order_relaxed);
  sample.shared = sample.end == format::StackEnd::kNotWalked ? 0 : feed.shared;
  const bool written = !spoiled && life.outlets.write_sample(core.output, index, sample,
                                                             annotations ? &annotations->reduced_for_handler : nullptr);
  feed.shared = written && sample.end != format::StackEnd::kNotWalked ? sample.frames.size() : 0;
  if (!written) {
    core.output.count(sink_bit(index), spoiled ? &Sink::dropped_busy : &Sink::dropped_buffer_full);
    feed.dropped_ns.fetch_add(static_cast<int64_t>(sample.duration_ns), std::memory_order_relaxed);
  } else if (feed.dropped_ns.load(std::memory_order_relaxed) != 0) {
    const int64_t dropped = feed.dropped_ns.exchange(0, std::memory_order_relaxed);
    if (!write_stackless_cpu(core, life.outlets, sink_bit(index), thread, static_cast<int64_t>(sample.time), dropped)) {
      feed.dropped_ns.fetch_add(dropped, std::memory_order_relaxed);
    }
  }
}

}  // namespace strobo::recorder
