#include "profile/merge.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "profile/block_reader.h"
#include "profile/caveats.h"
#include "profile/name_records.h"
#include "profile/recording_writer.h"
#include "profile/text.h"

namespace strobo::profile {
namespace {

using format::Mode;
using format::RecordKind;

template <typename Record>
void add_record(BlockEncoder& blocks, uint32_t process, const Record& record) {
  std::vector<uint8_t> records;
  append_record(records, record);
  blocks.add_chunk(process, records);
}

bool is_rewritten(RecordKind kind) {
  return kind == RecordKind::kSession || kind == RecordKind::kSessionEnd || kind == RecordKind::kHorizon ||
         kind == RecordKind::kClockShift || (kind >= NameText::kKind && kind <= NamesEnd::kKind);
}

// Records are copied as they are, so those of later versions survive. Only the keys of their processes change.
void copy_records(std::string_view file, const NumberMap<uint32_t>& keys, BlockEncoder& blocks) {
  std::vector<uint8_t> kept;
  BlockReader(file).read_chunks([&](const BlockReader::Chunk& chunk) {
    kept.clear();
    format::RecordReader records(chunk.records);
    while (const std::optional<format::RawRecord> record = records.next()) {
      if (!is_rewritten(record->kind)) kept.insert(kept.end(), record->whole.begin(), record->whole.end());
    }
    const auto key = keys.find(chunk.process);
    blocks.add_chunk(key == keys.end() ? format::kNoProcess : key->second, kept);
  });
}

void check_alike(const std::string& name, const Recording& one, const std::string& other_name, const Recording& other) {
  std::string_view reason;
  if (one.is_trace() != other.is_trace()) {
    reason = "is a trace";
  } else if (one.is_trace() && one.session.clock != other.session.clock) {
    reason = "was traced by another clock";
  } else if (one.has_cpu_time() != other.has_cpu_time()) {
    reason = "has states alone";
  } else {
    return;
  }
  throw std::runtime_error(
      fmt::format("of {} and {}, one {}, and so cannot be summed with the other", name, other_name, reason));
}

}  // namespace

// As when a flight recorder was saved twice in a short while.
void Merger::check_overlap(const std::string& name, const Recording& recording) {
  std::vector<Sampled> ranges(recording.processes.size(), {~uint64_t{0}, 0, inputs_.size()});
  for (size_t i = 0; i < recording.samples.size(); ++i) {
    const uint32_t process = recording.threads[recording.activities[recording.samples.activity[i]].thread].process;
    const uint64_t time = recording.samples.time[i] - recording.processes[process].clock_shift;
    ranges[process] = {std::min(ranges[process].from, time), std::max(ranges[process].to, time), inputs_.size()};
  }
  for (size_t i = 0; i < ranges.size(); ++i) {
    const Process& process = recording.processes[i];
    std::vector<Sampled>& known = sampled_[{process.pid, process.start_time - process.clock_shift}];
    for (const Sampled& other : known) {
      if (other.input == inputs_.size()) break;
      if (std::max(other.from, ranges[i].from) > std::min(other.to, ranges[i].to)) continue;
      throw std::runtime_error(
          fmt::format("{} and {} both cover some of the same time in {} ({}), which would count twice",
                      inputs_[other.input].name, name, process.name(), process.pid));
    }
    known.push_back(ranges[i]);
  }
}

void Merger::add(const std::string& name, RecordingFile file) {
  Recording& recording = file.recording();
  if (!inputs_.empty()) check_alike(inputs_.front().name, inputs_.front().summary, name, recording);
  check_overlap(name, recording);
  for (const std::string& caveat : file_caveats(recording))
    notices_.push_back(fmt::format("{}: {}", file_name(name), caveat));
  recording.file.cut = false;
  std::string names = encode_names(recording);
  recording.samples = {};
  recording.amounts = {};
  recording.stacks = {};
  recording.markers = {};
  recording.counters = {};
  inputs_.push_back({name, std::string(file.bytes()), std::move(names), std::move(recording)});
}

format::Session Merger::common_session() {
  format::Session common = inputs_.front().summary.session;
  common.unix_time = inputs_.front().summary.unix_start_time();
  bool mixed_modes = false;
  bool mixed_rates = false;
  for (const Input& input : inputs_) {
    const format::Session& session = input.summary.session;
    mixed_modes |= session.mode != common.mode;
    mixed_rates |= session.interval_ns != common.interval_ns;
    common.time = std::max(common.time, input.summary.start_time);  // So that no clock is shifted back.
    common.interval_ns = std::max(common.interval_ns, session.interval_ns);
    common.max_frames = std::min(common.max_frames, session.max_frames);
    common.by_library &= session.by_library;
    if (session.command != common.command) common.command = {};
    if (session.features != common.features) common.features = {};
  }
  if (mixed_modes) {
    common.mode = Mode::kWall;
    notices_.emplace_back(
        "Some of the merged recordings were made with --mode cpu, so wall time leaves out their waiting.");
  }
  if (mixed_rates)
    notices_.emplace_back(
        "The merged recordings have different rates: their times add up, but their samples do not weigh the same.");
  return common;
}

std::vector<std::string> Merger::write(const std::function<void(std::string_view)>& sink) {
  std::ranges::sort(inputs_, {}, [](const Input& input) {
    return std::pair(input.summary.unix_start_time(), std::string_view(input.name));
  });
  const format::Session session = common_session();
  BlockEncoder blocks;
  add_record(blocks, format::kNoProcess, session);
  for (const std::string& notice : notices_)
    add_record(blocks, format::kNoProcess, format::Notice{session.time, notice});
  sink(recording_header());

  format::SessionEnd end = inputs_.back().summary.end.value_or(format::SessionEnd{});
  end = {.time = session.time, .outcome = end.outcome, .code = end.code};
  uint64_t gaps = 0;
  uint32_t last_key = format::kNoProcess;
  for (const Input& input : inputs_) {
    const Recording& recording = input.summary;
    const uint64_t due = session.time + (recording.unix_start_time() - session.unix_time) - gaps;
    const uint64_t start = std::min(due, end.time);
    gaps += due - start;
    end.time = std::max(end.time, start + recording.duration_ns());
    if (recording.end) end.collector_cpu_ns += recording.end->collector_cpu_ns;

    NumberMap<uint32_t> keys;
    for (const Process& process : recording.processes) {
      keys[process.key] = ++last_key;
      add_record(blocks, last_key, format::ClockShift{process.clock_shift + (start - recording.start_time)});
      if (process.horizon != 0) add_record(blocks, last_key, format::Horizon{process.horizon - process.clock_shift});
    }
    copy_records(input.bytes, keys, blocks);
    sink(blocks.take_blocks());
  }
  add_record(blocks, format::kNoProcess, end);
  sink(blocks.take_blocks());
  for (const Input& input : inputs_) sink(input.names);
  return notices_;
}

}  // namespace strobo::profile
