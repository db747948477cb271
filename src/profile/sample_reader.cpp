#include "profile/sample_reader.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "format/codec.h"

namespace strobo::profile {
namespace {

using format::StackEnd;
using format::ThreadState;

constexpr std::string_view kAgentFile = "libstrobo-agent.so";
constexpr size_t kMaxWaitSize = 64;

// Turns the addresses of one stack after another into nodes, redoing only the frames that changed.
class StackResolver {
 public:
  StackResolver(const Definitions& definitions, RecordingBuilder& builder)
      : definitions_(definitions),
        builder_(builder),
        recording_(builder.recording()),
        work_(kFreeExpansion / 4 + 8 * definitions.sample_bytes, "its stacks would take too long to resolve"),
        cache_(std::bit_ceil(std::clamp<uint64_t>(definitions.sample_bytes / 8, 1, 1 << 16))) {
    for (const Binary& binary : recording_.binaries) is_agent_.push_back(binary.name() == kAgentFile);
  }

  // The sample has frames, and follows the one last resolved as far as its `shared` says.
  uint32_t resolve(uint32_t process, const format::Sample& sample) {
    StackTree& tree = recording_.stacks;
    const uint32_t root = sample.end == StackEnd::kWhole ? StackTree::kRoot : tree.child(StackTree::kRoot, kCutStack);
    if (levels_.empty() || levels_.front().node != root) levels_ = {{.node = root}};
    levels_.resize(std::min(levels_.size(), sample.shared + 1));
    while (levels_.size() > 1 && !levels_.back().lifetime.contains(sample.time)) levels_.pop_back();

    const std::span<const uint64_t> changed = sample.frames.subspan(levels_.size() - 1);
    work_.spend(changed.size());
    Level level = levels_.back();
    for (const uint64_t frame : changed) {
      const Resolved& resolved = look_up(process, frame, sample.time);
      level.lifetime = {std::max(level.lifetime.from, resolved.lifetime.from),
                        std::min(level.lifetime.until, resolved.lifetime.until)};
      level.hidden = resolved.location == kNone;
      level.shortened |= resolved.location == kOmittedFrames;
      if (!level.hidden) level.node = tree.child(level.node, resolved.location);
      levels_.push_back(level);
    }
    if (!level.hidden) return level.node;

    // Time spent in the agent's own code is not hidden.
    const LoadedModule& agent = *definitions_.modules[process].find(sample.frames.back(), sample.time).module;
    return tree.child(level.node, builder_.location(agent.binary, sample.frames.back() - agent.bias));
  }

  bool was_shortened() const { return levels_.back().shortened; }

  void forget_stack() { levels_.clear(); }

 private:
  // The stack up to one of its frames.
  struct Level {
    uint32_t node = StackTree::kRoot;
    bool hidden = false;
    bool shortened = false;
    Lifetime lifetime;  // While all those addresses mean the same.
  };

  struct Resolved {
    uint64_t frame = 0;
    uint32_t process = kNone;
    uint32_t location = kNone;  // kNone in the agent, whose wrappers the program never asked for.
    Lifetime lifetime;
  };

  const Resolved& look_up(uint32_t process, uint64_t frame, uint64_t time) {
    Resolved& entry = cache_[hash_(frame) & (cache_.size() - 1)];
    if (entry.frame == frame && entry.process == process && entry.lifetime.contains(time)) return entry;
    entry = {.frame = frame, .process = process};
    if (format::frame_kind(frame) != format::FrameKind::kAddress) {
      entry.location = format::frame_kind(frame) == format::FrameKind::kOmitted ? kOmittedFrames : kUnknownFrame;
      return entry;
    }
    const auto [module, lifetime] = definitions_.modules[process].find(frame, time);
    entry.lifetime = lifetime;
    if (module == nullptr) {
      entry.location = builder_.location(kNone, frame);
    } else if (!is_agent_[module->binary]) {
      entry.location = builder_.location(module->binary, frame - module->bias);
    }
    return entry;
  }

  const Definitions& definitions_;
  RecordingBuilder& builder_;
  Recording& recording_;
  Budget work_;  // A few bytes can repeat a deep stack at a time when all its modules differ.
  std::vector<bool> is_agent_;
  std::vector<Resolved> cache_;  // Direct-mapped.
  Hasher hash_;
  std::vector<Level> levels_;  // The root, then one for each frame.
};

Marker marker_for(StackEnd end) {
  if (end == StackEnd::kUnsampled || end == StackEnd::kBorrowed) return kUnsampled;
  return end == StackEnd::kStartUp ? kStartUp : kStackUnavailable;
}

class SampleReader {
 public:
  SampleReader(const Definitions& definitions, RecordingBuilder& builder)
      : horizon_(definitions.horizon),
        builder_(builder),
        recording_(builder.recording()),
        stacks_(definitions, builder),
        frames_(std::min<uint64_t>(kMaxStackDepth, definitions.sample_bytes)) {
    recording_.samples.time.reserve(definitions.sample_count);
    recording_.samples.duration.reserve(definitions.sample_count);
    recording_.samples.activity.reserve(definitions.sample_count);
    recording_.samples.stack.reserve(definitions.sample_count);
  }

  void read(const BlockReader::Chunk& chunk) {
    format::RecordReader records(chunk.records);
    format::SampleDecoder decoder(frames_);
    uint32_t process = kNone;
    bool broken = false;
    while (const std::optional<format::RawRecord> record = records.next()) {
      if (record->kind != format::RecordKind::kSample) continue;
      const std::optional<format::Sample> sample = broken ? std::nullopt : decoder.decode(record->body);
      broken = !sample;
      if (broken) {
        ++recording_.file.damaged_records;
        continue;
      }
      if (process == kNone) process = builder_.process(chunk.process);
      add(process, *sample);
    }
  }

 private:
  void add(uint32_t process, const format::Sample& sample) {
    if (sample.time < horizon_) return stacks_.forget_stack();
    Activity activity{.thread = builder_.thread(process, sample.thread),
                      .wait = sample.wait.empty() ? 0 : builder_.text(sample.wait.substr(0, kMaxWaitSize)),
                      .state = std::min(sample.state, ThreadState::kBlocked),
                      .end = sample.end,
                      .has_own_stack = !sample.frames.empty()};
    const uint32_t stack = activity.has_own_stack ? stacks_.resolve(process, sample)
                                                  : recording_.stacks.child(StackTree::kRoot, marker_for(sample.end));
    activity.shortened = activity.has_own_stack && stacks_.was_shortened();

    const bool clip = horizon_ != 0 && !activity.is_sample();
    const uint64_t duration = clip ? std::min(sample.duration_ns, sample.time - horizon_) : sample.duration_ns;
    total_duration_.spend(duration);
    Samples& samples = recording_.samples;
    samples.time.push_back(sample.time);
    samples.duration.push_back(duration);
    samples.activity.push_back(builder_.activity(activity));
    samples.stack.push_back(stack);
  }

  uint64_t horizon_;
  RecordingBuilder& builder_;
  Recording& recording_;
  StackResolver stacks_;
  std::vector<uint64_t> frames_;
  // So that no sum of durations can overflow.
  Budget total_duration_{std::numeric_limits<int64_t>::max(), "its samples add up to more than 292 years"};
};

// Gives each kBorrowed interval the stack of its thread's sample nearest to its middle.
void lend_stacks(Recording& recording) {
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
    const Activity& activity = recording.activities[samples.activity[i]];
    const std::vector<uint32_t>& of_thread = lenders[activity.thread];
    if (!borrows(activity) || of_thread.empty()) continue;
    const uint64_t middle = samples.time[i] - std::min(samples.time[i], samples.duration[i] / 2);
    auto nearest = std::ranges::lower_bound(of_thread, middle, {}, time_of);
    if (nearest == of_thread.end() ||
        (nearest != of_thread.begin() && middle - time_of(*(nearest - 1)) <= time_of(*nearest) - middle)) {
      --nearest;
    }
    samples.stack[i] = samples.stack[*nearest];
  }
}

}  // namespace

void read_samples(const BlockReader& blocks, const Definitions& definitions, RecordingBuilder& builder) {
  SampleReader reader(definitions, builder);
  blocks.read_chunks([&](const BlockReader::Chunk& chunk) { reader.read(chunk); });
  lend_stacks(builder.recording());
}

}  // namespace strobo::profile
