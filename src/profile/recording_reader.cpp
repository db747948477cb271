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

void find_time_range(Recording& recording, uint64_t horizon) {
  const Samples& samples = recording.samples;
  recording.start_time = std::max(recording.session.time, horizon);
  if (recording.start_time == 0 && samples.size() != 0) {  // The Session record was lost.
    const size_t first = std::ranges::min_element(samples.time) - samples.time.begin();
    recording.start_time = samples.time[first] - std::min(samples.time[first], samples.duration[first]);
  }

  uint64_t last = std::max(recording.start_time, recording.end ? recording.end->time : 0);
  for (const uint64_t time : samples.time) last = std::max(last, time);
  if (!recording.end) {
    for (const Process& process : recording.processes) last = std::max(last, process.health.time);
  }
  recording.end_time = last;
}

void describe_file(const BlockReader& blocks, size_t size, Recording& recording) {
  FileState& file = recording.file;
  file.bytes = size;
  for (const BlockReader::Block& block : blocks.blocks()) {
    if (block.header.holds_names) file.names_bytes += block.size();
  }
  const bool ends_between_blocks = !recording.end || (file.names_bytes != 0 && !file.has_names);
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
  find_time_range(recording, definitions.horizon);
  describe_file(blocks, file.size(), recording);
  return recording;
}

}  // namespace strobo::profile
