#include "library/control_request.h"

namespace strobo::library {

namespace control = format::control;
using platform::TextBuffer;

strobo_status read_start(const control::Request& request, Options& options, Profiler::Run& run, Error error) {
  if (request.mode > format::Mode::kTrace) return error.invalid("The mode must be wall, cpu, states or trace.");
  if (request.clock > format::TraceClock::kDual) return error.invalid("The clock must be wall, thread CPU or dual.");
  const bool streams = request.action == control::Action::kStream;
  std::array<char, control::kLongestRecord> threads{}, features{};
  strobo_profiler_options given = STROBO_PROFILER_DEFAULTS;
  if (request.interval_ns != 0) given.interval_ns = bounded(request.interval_ns);
  if (request.buffer_bytes != 0 && !streams) given.ring_bytes = request.buffer_bytes;
  if (request.mode != format::Mode::kTrace) given.mode = static_cast<strobo_mode>(request.mode);
  given.threads = TextBuffer(threads).add(request.threads).c_str();
  given.features = TextBuffer(features).add(request.features).c_str();
  run = {.mode = request.mode, .clock = request.clock, .is_pulled = streams};
  if (streams && request.buffer_bytes != 0) run.stream_room = bounded(request.buffer_bytes);
  return options.read(given, error);
}

}  // namespace strobo::library
