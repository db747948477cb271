#include <fmt/core.h>

#include <algorithm>

#include "profile/block_reader.h"
#include "profile/definition_reader.h"
#include "profile/recording.h"
#include "profile/recording_builder.h"
#include "profile/sample_reader.h"

namespace strobo::profile {
namespace {

void name_nameless_threads(RecordingBuilder& builder) {
  for (Thread& thread : builder.recording().threads) {
    if (!thread.name.empty()) continue;
    thread.name = builder.keep(thread.tid == 0 ? "[unknown thread]" : fmt::format("[thread {}]", thread.tid));
  }
}

// A ring keeps every thread's definition, also once all that the thread did has gone.
void drop_expired_threads(Recording& recording) {
  const auto for_each_mention = [&](auto use) {
    for (Activity& activity : recording.activities) use(activity.thread);
    for (Marker& marker : recording.markers) {
      if (marker.thread != kNone) use(marker.thread);
      if (marker.posted_by != kNone) use(marker.posted_by);
    }
  };
  std::vector<bool> mentioned(recording.threads.size());
  for_each_mention([&](uint32_t thread) { mentioned[thread] = true; });

  std::vector<Thread> kept;
  std::vector<uint32_t> new_index;
  for (const Thread& thread : recording.threads) {
    const bool expired = thread.end_time && *thread.end_time < recording.processes[thread.process].horizon;
    const bool keep = mentioned[new_index.size()] || !expired;
    new_index.push_back(kept.size());
    if (keep) kept.push_back(thread);
  }
  recording.threads = std::move(kept);
  for_each_mention([&](uint32_t& thread) { thread = new_index[thread]; });
}

void shift_clocks(Recording& recording) {
  if (std::ranges::all_of(recording.processes, [](const Process& process) { return process.clock_shift == 0; })) return;
  const auto shift = [&](uint32_t process, uint64_t& time) {
    if (time != 0) time += std::min(recording.processes[process].clock_shift, ~time);  // Zero stands for unknown.
  };
  for (uint32_t i = 0; i < recording.processes.size(); ++i) {
    Process& process = recording.processes[i];
    for (uint64_t* time : {&process.start_time, &process.horizon, &process.health.time}) shift(i, *time);
  }
  for (Thread& thread : recording.threads) {
    shift(thread.process, thread.start_time);
    if (thread.end_time) shift(thread.process, *thread.end_time);
  }
  for (size_t i = 0; i < recording.samples.size(); ++i) {
    shift(recording.threads[recording.activities[recording.samples.activity[i]].thread].process,
          recording.samples.time[i]);
  }
  for (Amount& amount : recording.amounts) {
    shift(recording.threads[recording.activities[amount.activity].thread].process, amount.time);
  }
  for (Marker& marker : recording.markers) {
    for (uint64_t* time : {&marker.start, &marker.end, &marker.posted_at}) shift(marker.process, *time);
  }
  for (Counter& counter : recording.counters) {
    for (Counter::Value& value : counter.values) shift(counter.process, value.time);
  }
}

void find_time_range(Recording& recording, uint64_t horizon) {
  if (!recording.processes.empty()) horizon = std::ranges::min(recording.processes, {}, &Process::horizon).horizon;
  const Samples& samples = recording.samples;
  recording.start_time = std::max(recording.session.time, horizon);
  if (recording.start_time == 0 && samples.size() != 0) {  // The Session record was lost.
    const size_t first = std::ranges::min_element(samples.time) - samples.time.begin();
    recording.start_time = samples.time[first] - std::min(samples.time[first], samples.duration[first]);
  }
  if (recording.session.by_library) {  // A gathered child may have begun before its parent did.
    for (const uint64_t time : samples.time) recording.start_time = std::min(recording.start_time, time);
  }

  uint64_t last = std::max(recording.start_time, recording.end ? recording.end->time : 0);
  for (const uint64_t time : samples.time) last = std::max(last, time);
  for (const Amount& amount : recording.amounts) last = std::max(last, amount.time);
  if (!recording.end) {
    for (const Process& process : recording.processes) last = std::max(last, process.health.time);
    for (const Marker& marker : recording.markers) last = std::max(last, marker.end);
    for (const Counter& counter : recording.counters) last = std::max(last, counter.values.back().time);
  }
  recording.end_time = last;
}

void describe_file(const BlockReader& blocks, size_t size, Recording& recording) {
  FileState& file = recording.file;
  file.bytes = size;
  for (const BlockReader::Block& block : blocks.blocks()) {
    if (block.header.holds_names) file.names_bytes += block.size();
  }
  // The library's ring file never has an end, and is whole without one.
  const bool lacks_end = !recording.end && !recording.session.by_library;
  const bool ends_between_blocks = lacks_end || (file.names_bytes != 0 && !file.has_names);
  file.cut |= blocks.whole_size() != size || (ends_between_blocks && file.damaged_blocks == 0);
}

}  // namespace

Recording parse_recording(std::string_view file) {
  const BlockReader blocks(file);
  Recording recording;
  RecordingBuilder builder(recording);
  const Definitions definitions = read_definitions(blocks, builder);
  read_samples(blocks, definitions, builder);
  name_nameless_threads(builder);
  drop_expired_threads(recording);
  shift_clocks(recording);
  find_time_range(recording, definitions.horizon);
  describe_file(blocks, file.size(), recording);
  return recording;
}

}  // namespace strobo::profile
