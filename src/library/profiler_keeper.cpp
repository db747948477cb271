// The thread that moves a running profiler's chunks to its store.
#include <algorithm>
#include <bit>
#include <cerrno>

#include "library/profiler.h"
#include "platform/energy.h"
#include "platform/hosting.h"
#include "platform/modules.h"
#include "recorder/instance.h"

namespace strobo::library {
namespace {

using platform::kMillisecond;

// The feature "power".
class PowerLog {
 public:
  PowerLog(bool is_wanted, recorder::ChunkPool& pool, uint32_t opening) : writer_(pool, opening) {
    const char* obstacle = is_wanted ? meter_.open() : nullptr;
    if (obstacle != nullptr) writer_.write(format::Notice{static_cast<uint64_t>(platform::now()), obstacle});
  }

  void read() {
    for (const platform::EnergyMeter::Package& package : meter_.read()) {
      writer_.write(format::Counter{static_cast<uint64_t>(platform::now()), package.counter_name.data(),
                                    std::bit_cast<uint64_t>(package.joules())});
    }
  }

 private:
  platform::EnergyMeter meter_;
  recorder::ChunkWriter writer_;
};

}  // namespace

void Profiler::keep(Crew& crew) {
  platform::Doorbell& doorbell = pool_.load()->doorbell();
  const int64_t pause =
      (options_.ring_file[0] != '\0' || options_.settings.mode == format::Mode::kTrace ? 25 : 100) * kMillisecond;
  RingFile file;
  const int failure = begin_recording(file);
  if (failure == 0 && !store_.is_streaming()) request_.open();
  PowerLog power(options_.has(STROBO_FEATURE_POWER), *pool_.load(), opening_);
  readiness_.store(failure);
  doorbell.ring();
  if (failure != 0) return;
  for (;;) {
    const uint32_t rung = doorbell.rung();
    const bool is_stopping = is_stopping_.load();
    const SaveRequest::Details* request = request_.pending();
    if (request != nullptr && (is_stopping || platform::now() >= request->due)) {
      serve_request(crew, *request);
      continue;
    }
    const bool is_last = is_stopping && (store_.is_streaming() || request_.close());
    if (phase_.load() != STROBO_PAUSED) power.read();
    drain(file, is_last);
    if (stream_ != platform::kNoDescriptor) write_stream(is_last);
    if (is_last) return;
    const int64_t next = platform::now() + (is_stopping ? kMillisecond : pause);
    doorbell.wait(rung, request != nullptr ? std::min(next, request->due) : next);
  }
}

int Profiler::begin_recording(RingFile& file) {
  std::array<char, 1024> arguments{};
  const bool is_private = options_.is_private();
  const std::string_view command = is_private ? "" : platform::read_command(arguments);
  const std::string_view executable = platform::executable_path();
  const auto now = static_cast<uint64_t>(platform::now());
  const platform::Lock lock(data_);
  started_at_ = static_cast<int64_t>(now);
  stopped_at_ = 0;
  store_.begin({.time = now,
                .unix_time = static_cast<uint64_t>(platform::unix_time()),
                .interval_ns = options_.settings.recorded_interval(),
                .mode = options_.settings.mode,
                .source = recorder::core->settings.source,
                .max_frames = recorder::core->settings.max_frames,
                .platform = platform::platform_name(),
                .writer = "libstrobo " STROBO_VERSION,
                .command = command,
                .by_library = true,
                .features = options_.feature_names.data(),
                .clock = options_.settings.clock},
               {now, platform::process_id(), platform::parent_process_id(),
                is_private ? platform::impersonal_path(executable) : executable, command});
  if (stream_ != platform::kNoDescriptor || is_pulled_) store_.begin_stream();
  return options_.ring_file[0] != '\0' && !store_.is_streaming() ? file.create(options_.ring_file.data(), store_) : 0;
}

void Profiler::serve_request(Crew& crew, const SaveRequest::Details& request) {
  Outcome& outcome = last_outcome_ = {request.done, request.context};
  outcome.status = save(Error(&outcome.error), request.path.data(), request.since);
  request_.finish();
  if (outcome.done == nullptr) return;
  if (auto* copy = make<Outcome>(outcome)) {
    crew.call_back(*copy);
  } else {
    outcome.done(outcome.context, outcome.status, outcome.error.message);
  }
}

// A file must hold all that it can, since the process may be killed. Otherwise chunks are left a while to fill.
void Profiler::drain(RingFile& file, bool is_last) {
  constexpr int64_t kOldestOpenChunk = 250 * kMillisecond;
  const platform::Lock lock(data_);
  // A caller that falls behind leaves the pool to fill, so that samples are dropped and counted.
  if (!is_last && store_.streamed_size() > options_.ring_bytes) return;
  const bool takes_all = is_last || options_.ring_file[0] != '\0';
  store_.drain(*pool_.load(), opening_, platform::now() - (takes_all ? 0 : kOldestOpenChunk), is_last);
  const auto now = static_cast<uint64_t>(platform::now());
  if (const int failure = file.update(store_); failure != 0) {
    strobo_error cause{};
    Error(&cause).system(failure, "keep the ring file up to date");
    store_.definitions().add(format::Notice{now, cause.message});
  }
  if (!is_last) return;
  stopped_at_ = static_cast<int64_t>(now);
  file.finish({.time = now});
}

// With no lock held, since the reader may be slow.
void Profiler::write_stream(bool is_last) {
  Blocks blocks;
  {
    const platform::Lock lock(data_);
    blocks = store_.take_streamed();
  }
  if (is_last)
    blocks.add_record(format::kNoProcess, format::SessionEnd{.time = static_cast<uint64_t>(platform::now())});
  if (stream_failure_ == 0)
    stream_failure_ = blocks.failed() ? ENOMEM : platform::write_all(stream_, blocks.finish().span());
  if (stream_failure_ != 0) pool_.load()->set_trace_room(0);
}

}  // namespace strobo::library
