// Where one process's records go: its sinks, each the way to one recording. SIGNAL-SAFE.
#pragma once

#include <strobo/strobo.h>

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <string_view>

#include "format/records.h"
#include "platform/threads.h"
#include "recorder/chunk_writer.h"
#include "recorder/settings.h"

namespace strobo::recorder {

// The first is that of `strobo record`, and the rest are the library's.
constexpr size_t kSinks = 9;
constexpr size_t kSessionSink = 0;

using SinkMask = uint32_t;
constexpr SinkMask sink_bit(size_t index) { return SinkMask{1} << index; }

// The indices in a mask, for a loop.
class Sinks {
 public:
  explicit Sinks(SinkMask mask) : rest_(mask) {}
  Sinks begin() const { return *this; }
  static Sinks end() { return Sinks(0); }
  bool operator==(const Sinks&) const = default;
  size_t operator*() const { return std::countr_zero(rest_); }
  void operator++() { rest_ &= rest_ - 1; }

 private:
  SinkMask rest_;
};

// A bit for each strobo_feature.
using Features = uint64_t;
constexpr Features feature_bit(strobo_feature feature) { return Features{1} << feature; }
constexpr Features kUsualFeatures = feature_bit(STROBO_FEATURE_STACKS) | feature_bit(STROBO_FEATURE_SCRIPT) |
                                    feature_bit(STROBO_FEATURE_TRACKS) | feature_bit(STROBO_FEATURE_TASKS);

// A total that any thread adds to, and that orders nothing.
class Counter {
 public:
  void add(uint64_t amount = 1) { total_.fetch_add(amount, std::memory_order_relaxed); }
  uint64_t total() const { return total_.load(std::memory_order_relaxed); }
  void reset() { total_.store(0, std::memory_order_relaxed); }

 private:
  std::atomic<uint64_t> total_{0};
};

// A writer may still be at work when its sink closes, or even opens again. That is harmless: the pool is never
// unmapped, and the collector drops chunks that carry an earlier `process`. That is stored last, with release, so a
// writer which finds the new one also finds the new features.
struct alignas(64) Sink {
  std::atomic<ChunkPool*> pool;
  std::atomic<uint32_t> process;
  std::atomic<Features> features;
  std::atomic<format::Mode> mode;
  std::atomic<int64_t> period;  // Of its samples.
  Counter handler_ns, dropped_buffer_full, dropped_backed_off, dropped_busy, dropped_markers, dropped_scopes,
      dropped_calls;
  mutable std::atomic<uint32_t> topics_said;

  // Written by the helper while the sink is not live; read by the helper, and under Core::membership while it is.
  Settings settings;

  bool has(strobo_feature feature) const {
    return (features.load(std::memory_order_relaxed) & feature_bit(feature)) != 0;
  }
  bool is_private() const { return has(STROBO_FEATURE_PRIVACY); }
};

// What a recording is told only once.
enum class Topic : uint8_t { kModules, kClocks, kNoView, kWaitsDenied, kDeafThread, kSignalLost, kUnwatched };

// Zeroed memory has no sink open. The helper alone changes it, or whoever stands in for the helper.
class Output {
 public:
  // An open sink gets the modules. One that is also live gets threads, samples and markers.
  void open(size_t index, ChunkPool& pool, uint32_t process, const Settings& settings, Features features);
  void set_live(size_t index, bool live);  // Under Core::membership.
  void close(size_t index) { open_.fetch_and(~sink_bit(index)); }

  SinkMask open() const { return open_.load(); }
  SinkMask live() const { return live_.load(std::memory_order_acquire); }

  // Those of `sinks` that take samples of running threads, of waiting ones, or have a feature.
  SinkMask sampling(SinkMask sinks) const { return sinks & sampling_.load(std::memory_order_relaxed); }
  SinkMask watching(SinkMask sinks) const { return sinks & watching_.load(std::memory_order_relaxed); }
  SinkMask having(SinkMask sinks, strobo_feature feature) const;
  SinkMask in_mode(SinkMask sinks, format::Mode mode) const;

  // The live sinks whose filters take this thread.
  SinkMask selecting(std::string_view name, platform::ThreadId id, bool is_main) const;

  // kNever for none.
  int64_t shortest_period(SinkMask sinks) const;

  const Sink& operator[](size_t index) const { return sinks_[index]; }

  void count(SinkMask sinks, Counter Sink::* counter, uint64_t amount = 1) {
    for (const size_t index : Sinks(sinks)) (sinks_[index].*counter).add(amount);
  }

  // For a rare record, from any thread at any moment. False if a sink had no room.
  template <typename Record>
  bool write(SinkMask sinks, const Record& record) const {
    bool written = true;
    for (const size_t index : Sinks(sinks)) {
      const uint32_t process = sinks_[index].process.load(std::memory_order_acquire);
      ChunkWriter writer(*sinks_[index].pool.load(std::memory_order_relaxed), process);
      written &= writer.write(record);
      writer.close();
    }
    return written;
  }

  void notice(SinkMask sinks, std::string_view text) const;
  void notice(Topic topic, std::string_view text, SinkMask sinks = ~SinkMask{0}) const;

 private:
  std::atomic<SinkMask> open_, live_, sampling_, watching_;
  std::array<Sink, kSinks> sinks_;
};

}  // namespace strobo::recorder
