// SIGNAL-SAFE.
#include "recorder/output.h"

#include <algorithm>

#include "platform/clock.h"
#include "recorder/thread_filter.h"

namespace strobo::recorder {
namespace {

void set_bit(std::atomic<SinkMask>& mask, size_t index, bool value) {
  mask.store((mask.load() & ~sink_bit(index)) | (value ? sink_bit(index) : 0));
}

}  // namespace

void Output::open(size_t index, ChunkPool& pool, uint32_t process, const Settings& settings, Features features) {
  // A period a little off the one asked does not fall in step with a program that works to round numbers.
  constexpr int64_t kSkewPerMille = 1038;
  const bool samples = format::takes_samples(settings.mode);
  Sink& sink = sinks_[index];
  sink.settings = settings;
  sink.pool.store(&pool);
  sink.features.store(features);
  sink.mode.store(settings.mode);
  sink.period.store(samples ? settings.interval_ns * kSkewPerMille / 1000 : settings.interval_ns);
  sink.topics_said.store(0);
  for (Counter* counter : {&sink.handler_ns, &sink.dropped_buffer_full, &sink.dropped_backed_off, &sink.dropped_busy,
                           &sink.dropped_markers, &sink.dropped_scopes, &sink.dropped_calls}) {
    counter->reset();
  }
  sink.process.store(process);
  set_bit(sampling_, index, samples);
  set_bit(watching_, index, settings.mode == format::Mode::kWall);
  set_bit(open_, index, true);
}

void Output::set_live(size_t index, bool live) { set_bit(live_, index, live); }

SinkMask Output::having(SinkMask sinks, strobo_feature feature) const {
  for (const size_t index : Sinks(sinks)) {
    if (!sinks_[index].has(feature)) sinks &= ~sink_bit(index);
  }
  return sinks;
}

SinkMask Output::selecting(std::string_view name, platform::ThreadId id, bool is_main) const {
  SinkMask sinks = 0;
  for (const size_t index : Sinks(live())) {
    if (filter_selects(sinks_[index].settings.threads.data(), name, id, is_main)) sinks |= sink_bit(index);
  }
  return sinks;
}

SinkMask Output::in_mode(SinkMask sinks, format::Mode mode) const {
  for (const size_t index : Sinks(sinks)) {
    if (sinks_[index].mode.load(std::memory_order_relaxed) != mode) sinks &= ~sink_bit(index);
  }
  return sinks;
}

int64_t Output::shortest_period(SinkMask sinks) const {
  int64_t period = platform::kNever;
  for (const size_t index : Sinks(sinks)) period = std::min(period, sinks_[index].period.load());
  return period;
}

void Output::notice(SinkMask sinks, std::string_view text) const {
  write(sinks & open(), format::Notice{static_cast<uint64_t>(platform::now()), text});
}

void Output::notice(Topic topic, std::string_view text, SinkMask sinks) const {
  const uint32_t bit = 1U << static_cast<unsigned>(topic);
  for (const size_t index : Sinks(sinks & open())) {
    if ((sinks_[index].topics_said.fetch_or(bit) & bit) == 0) notice(sink_bit(index), text);
  }
}

}  // namespace strobo::recorder
