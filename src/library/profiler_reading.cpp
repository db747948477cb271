// The ways to read what a profiler has recorded.
#include <algorithm>

#include "library/gather.h"
#include "library/profiler.h"
#include "recorder/sinks.h"

namespace strobo::library {

// Holds the store, brought up to this moment.
class Profiler::Reading {
 public:
  Reading(Profiler& profiler, bool with_waits) : profiler_(profiler) {
    profiler.catch_up_with_fork();
    if (with_waits && profiler.phase_.load() != STROBO_STOPPED) recorder::flush_sinks();
    profiler.data_.lock();
    if (profiler.has_sink_) profiler.store_.drain(*profiler.pool_.load(), profiler.opening_, platform::now(), true);
  }
  Reading(const Reading&) = delete;
  Reading& operator=(const Reading&) = delete;
  ~Reading() { profiler_.data_.unlock(); }

  strobo_status check(Error error) const {
    if (profiler_.store_.is_streaming()) return error.fail(STROBO_WRONG_STATE, "The trace went to its descriptor.");
    if (profiler_.store_.has_begun()) return STROBO_OK;
    return error.fail(STROBO_WRONG_STATE, "The profiler has not been started in this process.");
  }

 private:
  platform::Undisturbed undisturbed_;
  Profiler& profiler_;
};

strobo_status Profiler::get_info(Error error, strobo_profiler_info* info) {
  if (const strobo_status status = error.check_size(info, "strobo_profiler_info")) return status;
  const Reading reading(*this, false);
  *info = {.size = sizeof *info,
           .phase = phase_.load(),
           .mode = static_cast<strobo_mode>(options_.settings.mode),
           .interval_ns = options_.settings.interval_ns,
           .threads = options_.settings.threads.data(),
           .features = options_.feature_names.data(),
           .ring_bytes = options_.ring_bytes,
           .ring_position = store_.ring().position(),
           .ring_generation = store_.ring().generation()};
  return STROBO_OK;
}

// To memory first, so that a slow disk or reader never holds up the keeper.
strobo_status Profiler::copy_recording(Error error, int64_t since, Blocks& blocks, bool with_end) {
  const Reading reading(*this, true);
  if (const strobo_status status = reading.check(error)) return status;
  const int64_t end = stopped_at_ != 0 ? stopped_at_ : platform::now();
  store_.definitions().tidy(store_.ring().horizon());
  store_.copy_to(blocks, std::min(since, end));
  if (with_end) blocks.add_record(format::kNoProcess, format::SessionEnd{.time = static_cast<uint64_t>(end)});
  return blocks.failed() || store_.definitions().failed() ? error.no_memory() : STROBO_OK;
}

strobo_status Profiler::pull(Error error, bool with_waits, Array<uint8_t>& blocks) {
  const Reading reading(*this, with_waits);
  Blocks taken = store_.take_streamed();
  if (stopped_at_ != 0)
    taken.add_record(format::kNoProcess, format::SessionEnd{.time = static_cast<uint64_t>(stopped_at_)});
  if (taken.failed()) return error.no_memory();
  blocks = std::move(taken.finish());
  return STROBO_OK;
}

Profiler::Extent Profiler::extent() {
  const platform::Lock lock(data_);
  const int64_t end = stopped_at_ != 0 ? stopped_at_ : platform::now();
  const int64_t horizon = store_.ring().horizon();
  return {std::min(std::max(started_at_, horizon), end), end,
          horizon != 0 || (has_sink_ && !pool_.load()->has_trace_room())};
}

strobo_status Profiler::save(Error error, const char* path, int64_t since) {
  const platform::Uncancelled uncancelled;
  if (const strobo_status status = error.check_path(path)) return status;
  Blocks blocks;
  if (const strobo_status status = copy_recording(error, since, blocks)) return status;
  return error.system(platform::replace_file(path, blocks.finish().span()), "write ", path);
}

strobo_status Profiler::save_to_descriptor(Error error, intptr_t descriptor, int64_t since) {
  const platform::Uncancelled uncancelled;
  if (!platform::is_open(descriptor)) return error.invalid("The descriptor is not open.");
  Blocks blocks;
  if (const strobo_status status = copy_recording(error, since, blocks)) return status;
  return error.system(platform::write_all(descriptor, blocks.finish().span()), "write to the descriptor");
}

strobo_status Profiler::save_to_memory(Error error, void** bytes, size_t* size, int64_t since) {
  const platform::Uncancelled uncancelled;
  if (bytes == nullptr || size == nullptr) return error.invalid("The place for the bytes or for their size is NULL.");
  *bytes = nullptr;
  *size = 0;
  Blocks blocks;
  if (const strobo_status status = copy_recording(error, since, blocks)) return status;
  *size = blocks.size();
  *bytes = blocks.finish().release();
  return STROBO_OK;
}

// SIGNAL-SAFE.
strobo_status Profiler::request_save(Error error, const strobo_save_request* request) {
  if (const strobo_status status = error.check_size(request, "strobo_save_request")) return status;
  if (forks_.has_forked()) return error.fail(STROBO_WRONG_STATE, "The profiler is not running in this process.");
  // The keeper finds it on its next round. Woken now, it could take the caller's core for the whole of the save.
  return request_.make(*request, platform::now(), options_.save_gap_ns, error);
}

strobo_status Profiler::gather(Error error, const strobo_gather_request* request) {
  const platform::Uncancelled uncancelled;
  if (const strobo_status status = error.check_size(request, "strobo_gather_request")) return status;
  if (const strobo_status status = check_gather(*request, error)) return status;
  Blocks blocks;
  if (const strobo_status status = copy_recording(error, request->since_ns, blocks, false)) return status;
  return start_gather(*request, std::move(blocks), options_, error);
}

strobo_status Profiler::recent_states(Error error, uint64_t thread_id, int64_t window_ns, int64_t* ns_by_state) {
  if (ns_by_state == nullptr) return error.invalid("The place for the times is NULL.");
  const std::span<int64_t, STROBO_STATE_COUNT> times(ns_by_state, STROBO_STATE_COUNT);
  std::ranges::fill(times, 0);
  if (window_ns <= 0) return error.invalid("The window must be longer than 0.");
  const int64_t since = platform::now() - window_ns;
  const Reading reading(*this, true);
  if (const strobo_status status = reading.check(error)) return status;
  return store_.sum_states(thread_id, since, times) ? STROBO_OK : error.no_memory();
}

}  // namespace strobo::library
