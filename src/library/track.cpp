#include "library/track.h"

#include <cmath>

#include "library/heap.h"
#include "library/markers.h"
#include "recorder/instance.h"

namespace strobo::library {

strobo_status Track::create(const char* name, double ticks_per_second, strobo_track** result, strobo_error* raw_error) {
  const Error error(raw_error);
  if (result == nullptr) return error.invalid("The place for the track is NULL.");
  *result = nullptr;
  if (name == nullptr || name[0] == '\0') return error.invalid("A track needs a name.");
  if (!std::isfinite(ticks_per_second) || ticks_per_second < 0) {
    return error.invalid("The ticks per second must be a finite number, and not negative.");
  }
  if (const strobo_status status = start_library(error)) return status;
  *result = make<Track>(name, ticks_per_second);
  return *result != nullptr ? STROBO_OK : error.no_memory();
}

Track::Track(const char* name, double ticks_per_second) : calibration_(ticks_per_second) {
  platform::TextBuffer(name_).add(name);
}

platform::Mutex& Track::mutex() {
  forks_.catch_up([&] { mutex_.reset(); });
  return mutex_;
}

void Track::calibrate(uint64_t ticks, int64_t time) {
  constexpr int64_t kLatest = int64_t{1} << 62;
  if (time <= 0 || time > kLatest) return;
  const platform::Lock lock(mutex());
  calibration_.add(ticks, time);
}

void Track::add_span(strobo_scope_stack& stack, strobo_text name, uint64_t start, uint64_t end) {
  recorder::Output& output = recorder::core->output;
  const recorder::SinkMask sinks = output.having(output.live(), STROBO_FEATURE_TRACKS);
  if (sinks == 0) return;
  std::optional<Calibration::Span> span;
  {
    const platform::Lock lock(mutex());
    span = calibration_.convert(start, end);
  }
  if (!span) return output.count(sinks, &recorder::Sink::dropped_markers);
  write_marker(stack, sinks,
               {.time = static_cast<uint64_t>(span->end),
                .role = format::MarkerRole::kSpan,
                .duration_ns = static_cast<uint64_t>(span->duration),
                .name = view_of(name),
                .track = name_.data()});
}

}  // namespace strobo::library
