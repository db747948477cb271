#include "profile/sample_reader.h"

#include <algorithm>
#include <limits>

#include "profile/allocation_reader.h"
#include "profile/call_reader.h"
#include "profile/marker_reader.h"

namespace strobo::profile {
namespace {

using format::StackEnd;
using format::ThreadState;

constexpr size_t kMaxWaitSize = 64;

Placeholder placeholder_for(StackEnd end) {
  if (end == StackEnd::kUnsampled || end == StackEnd::kBorrowed) return kUnsampled;
  if (end == StackEnd::kNotWalked) return kNoStack;
  return end == StackEnd::kStartUp ? kStartUp : kStackUnavailable;
}

class SampleReader {
 public:
  SampleReader(const Definitions& definitions, RecordingBuilder& builder)
      : builder_(builder),
        recording_(builder.recording()),
        scopes_(builder),
        stacks_(definitions, builder),
        markers_(definitions, builder),
        calls_(definitions, builder),
        allocations_(definitions, builder),
        frames_(std::min<uint64_t>(kMaxStackDepth, definitions.stack_bytes)) {
    builder.allow_work(8 * definitions.stack_bytes);
    recording_.samples.time.reserve(definitions.sample_count);
    recording_.samples.duration.reserve(definitions.sample_count);
    recording_.samples.activity.reserve(definitions.sample_count);
    recording_.samples.stack.reserve(definitions.sample_count);
  }

  void read(const BlockReader::Chunk& chunk) {
    format::RecordReader records(chunk.records);
    format::SampleDecoder decoder(frames_);
    scopes_.forget();
    uint32_t process = kNone;
    bool broken = false;
    while (const std::optional<format::RawRecord> record = records.next()) {
      const bool is_event = format::is_event(record->kind);
      if (!is_event && record->kind != format::RecordKind::kSample) continue;
      if (process == kNone) process = builder_.process(chunk.process);
      if (is_event) {
        read_event(process, *record);
      } else if (const std::optional<format::Sample> sample = broken ? std::nullopt : decoder.decode(record->body)) {
        add(process, *sample);
      } else {
        broken = true;
        ++recording_.file.damaged_records;
      }
    }
  }

  void finish() {
    markers_.finish();
    allocations_.finish();
    if (!recording_.samples.spans.empty()) recording_.samples.spans.resize(recording_.samples.size());
  }

 private:
  void read_event(uint32_t process, const format::RawRecord& record) {
    const auto take = [&](auto& reader, const auto& decoded) {
      if (!decoded || !reader.read(process, *decoded)) ++recording_.file.damaged_records;
    };
    switch (record.kind) {
      case format::Calls::kKind:
        return take(calls_, format::decode<format::Calls>(record.body));
      case format::Allocation::kKind:
        return take(allocations_, format::decode<format::Allocation>(record.body));
      case format::Release::kKind:
        return take(allocations_, format::decode<format::Release>(record.body));
      default:
        return markers_.read(process, record);
    }
  }

  void add(uint32_t process, const format::Sample& sample) {
    const uint64_t horizon = recording_.processes[process].horizon;
    if (sample.time < horizon) return stacks_.forget_stack();
    const Scopes& scopes = scopes_.read(sample.scopes);
    uint32_t stack = stacks_.resolve(process, sample, scopes);
    const Activity activity{.thread = builder_.thread(process, sample.thread),
                            .wait = builder_.name(sample.wait.substr(0, kMaxWaitSize)),
                            .program_state = builder_.name(sample.program_state),
                            .tags = scopes.tags,
                            .state = std::min(sample.state, ThreadState::kBlocked),
                            .end = sample.end,
                            .has_own_stack = !sample.frames.empty(),
                            .shortened = stacks_.was_shortened(),
                            .wall_only = !recording_.has_cpu_time()};
    // Where no walk was asked for, the labels are all the stack that there is to have.
    if (sample.frames.empty() && (stack == StackTree::kRoot || sample.end != StackEnd::kNotWalked)) {
      stack = recording_.stacks.child(stack, stand_in(activity));
    }

    const bool clip = horizon != 0 && activity.is_interval();
    const uint64_t duration = clip ? std::min(sample.duration_ns, sample.time - horizon) : sample.duration_ns;
    total_duration_.spend(duration);
    Samples& samples = recording_.samples;
    if (sample.delay_ns) samples.delays.push_back({static_cast<uint32_t>(samples.size()), *sample.delay_ns});
    if (const uint32_t spans = markers_.open_spans(activity.thread, sample.time, scopes); spans != 0) {
      samples.spans.resize(samples.size());
      samples.spans.push_back(spans);
    }
    samples.time.push_back(sample.time);
    samples.duration.push_back(duration);
    samples.activity.push_back(builder_.activity(activity));
    samples.stack.push_back(stack);
  }

  // A recording of states alone has them as its frames, so that its flame graph shows something.
  uint32_t stand_in(const Activity& activity) {
    if (!activity.wall_only || activity.program_state == 0) return placeholder_for(activity.end);
    return builder_.label_location(builder_.label({activity.program_state, builder_.name("state")}), kNone);
  }

  RecordingBuilder& builder_;
  Recording& recording_;
  ScopeReader scopes_;
  StackResolver stacks_;
  MarkerReader markers_;
  CallReader calls_;
  AllocationReader allocations_;
  std::vector<uint64_t> frames_;
  // So that no sum of durations can overflow.
  Budget total_duration_{std::numeric_limits<int64_t>::max(), "its samples add up to more than 292 years"};
};

// Gives each kBorrowed interval the stack, tags, spans and state of its thread's sample nearest to its middle.
void lend_stacks(RecordingBuilder& builder) {
  Recording& recording = builder.recording();
  const auto borrows = [](const Activity& activity) {
    return activity.end == StackEnd::kBorrowed && !activity.has_own_stack;
  };
  std::vector<bool> thread_borrows(recording.threads.size());
  for (const Activity& activity : recording.activities) {
    if (borrows(activity)) thread_borrows[activity.thread] = true;
  }

  Samples& samples = recording.samples;
  const auto time_of = [&](uint32_t sample) { return samples.time[sample]; };
  std::vector<std::vector<uint32_t>> lenders(recording.threads.size());
  for (uint32_t i = 0; i < samples.size(); ++i) {
    const Activity& activity = recording.activities[samples.activity[i]];
    if (activity.is_sample() && thread_borrows[activity.thread]) lenders[activity.thread].push_back(i);
  }
  for (std::vector<uint32_t>& of_thread : lenders) {
    if (!std::ranges::is_sorted(of_thread, {}, time_of)) std::ranges::sort(of_thread, {}, time_of);
  }

  for (uint32_t i = 0; i < samples.size(); ++i) {
    Activity activity = recording.activities[samples.activity[i]];
    const std::vector<uint32_t>& of_thread = lenders[activity.thread];
    if (!borrows(activity) || of_thread.empty()) continue;
    const uint64_t middle = samples.time[i] - std::min(samples.time[i], samples.duration[i] / 2);
    auto nearest = std::ranges::lower_bound(of_thread, middle, {}, time_of);
    if (nearest == of_thread.end() ||
        (nearest != of_thread.begin() && middle - time_of(*(nearest - 1)) <= time_of(*nearest) - middle)) {
      --nearest;
    }
    samples.stack[i] = samples.stack[*nearest];
    if (!samples.spans.empty()) samples.spans[i] = samples.spans[*nearest];
    activity.program_state = recording.activities[samples.activity[*nearest]].program_state;
    activity.tags = recording.activities[samples.activity[*nearest]].tags;
    samples.activity[i] = builder.activity(activity);
  }
}

}  // namespace

void read_samples(const BlockReader& blocks, const Definitions& definitions, RecordingBuilder& builder) {
  SampleReader reader(definitions, builder);
  blocks.read_chunks([&](const BlockReader::Chunk& chunk) { reader.read(chunk); });
  reader.finish();
  lend_stacks(builder);
}

}  // namespace strobo::profile
