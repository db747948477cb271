// Checksums would stop nearly every change, so the first byte chooses how much of the file is made right here.
#include <array>
#include <cstdlib>
#include <stdexcept>
#include <string>

#include "export/export.h"
#include "profile/call_tree.h"
#include "profile/excess.h"
#include "profile/groups.h"
#include "profile/recording_writer.h"
#include "profile/series.h"
#include "profile/statistics.h"
#include "profile/tables.h"

namespace strobo::profile {
namespace {

std::string file_from(uint8_t choice, std::string_view input) {
  std::string file = recording_header();
  if (choice % 4 == 0) return file.append(input);
  std::string stored;
  if (choice % 4 >= 2) {  // One chunk, of process 1.
    std::array<uint8_t, format::kMaxVarintSize> size{};
    stored.append(1, 1).append(size.data(), format::put_varint(size.data(), input.size()));
  }
  stored += input;
  append_block(file, {.starts_segment = true, .raw_size = static_cast<uint32_t>(stored.size())}, stored);
  return file;
}

void use_annotations(const Profile& profile) {
  const Recording& recording = profile.recording();
  for (const SpanGroup& group : span_groups(profile)) {
    if (group.durations.p50_ns > group.durations.p99_ns || group.durations.p99_ns > group.durations.max_ns)
      std::abort();
    if (explain_slow(profile, group).count > group.instances.size()) std::abort();
  }
  for (const Responsiveness& thread : responsiveness_of(profile)) {
    if (thread.delays.p50_ns > thread.delays.p99_ns || thread.delays.p99_ns > thread.delays.max_ns) std::abort();
  }
  for (const uint32_t marker : profile.markers()) stack_names(profile, recording.markers[marker].stack);
  task_groups(profile);
  track_uses(profile);
  counter_ranges(profile);
  state_groups(profile);
  if (recording.tags.empty()) return;
  const std::string key(recording.texts[recording.tags.front().key]);
  uint64_t grouped = 0;
  for (const Group& group : groups_by(profile, key)) grouped += group.weight;
  if (grouped != profile.total()) std::abort();
  if (Profile(recording, profile.metric(), {.tags = {key}}).total() > profile.total()) std::abort();
}

void use(const Recording& recording, Metric metric) {
  const Profile profile(recording, metric);
  uint64_t self = 0;
  std::vector<uint32_t> functions;
  for (const FunctionCost& cost : function_costs(profile)) {
    if (cost.self > cost.total || cost.total > profile.total()) std::abort();
    self += cost.self;
    functions.push_back(cost.function);
  }
  if (self != profile.total()) std::abort();
  if (metric == Metric::kWall && self != statistics_of(recording).wall_ns) std::abort();
  tree_rows(profile, 0);
  calls_of(profile, functions);
  line_costs(profile, functions);
  thread_times(profile);
  process_times(profile);
  wait_costs(profile);
  main_states(profile);
  use_annotations(profile);
  for (const std::string& name : exports::format_names())
    exports::find_format(name).write(profile, {}, [](std::string_view) {});
}

}  // namespace
}  // namespace strobo::profile

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) try {
  using strobo::profile::Metric;
  if (size == 0) return 0;
  const std::string file = strobo::profile::file_from(data[0], {reinterpret_cast<const char*>(data) + 1, size - 1});
  const strobo::profile::Recording recording = strobo::profile::parse_recording(file);
  strobo::profile::use(recording, static_cast<Metric>(data[0] / 4 % 3));
  return 0;
} catch (const std::runtime_error&) {
  return 0;
}
