// speedscope's own JSON: a sampled profile for each thread.
#include <fmt/format.h>

#include <algorithm>

#include "export/json_stream.h"
#include "export/renumbering.h"
#include "export/timeline.h"
#include "export/writers.h"
#include "profile/call_tree.h"

namespace strobo::exports {
namespace {

using profile::CallTree;
using profile::Metric;

struct ThreadSamples {
  struct Sample {
    uint32_t node;
    uint64_t weight;
  };

  uint32_t thread = 0;
  uint64_t total = 0;
  std::vector<Sample> samples;

  void add(uint32_t node, uint64_t weight) {
    if (samples.empty() || samples.back().node != node) samples.push_back({node, 0});
    samples.back().weight += weight;
    total += weight;
  }
};

bool has_order(const profile::Profile& profile) {
  return profile.recording().has_times && (profile.metric() == Metric::kCpu || profile.metric() == Metric::kWall);
}

// The heaviest thread comes first, since that is the one that opens.
std::vector<ThreadSamples> samples_by_thread(const profile::Profile& profile, const CallTree& tree) {
  std::vector<ThreadSamples> threads(profile.recording().threads.size());
  for (uint32_t i = 0; i < threads.size(); ++i) threads[i].thread = i;
  if (has_order(profile)) {
    const Timeline timeline(profile);
    for (const Strand& strand : timeline.strands()) {
      for (const Stretch& stretch : strand.stretches) {
        threads[strand.thread].add(tree.node_of(stretch.stack, stretch.activity), stretch.duration_ns());
      }
    }
  } else {
    for (size_t i = 0; i < profile.rows().size(); ++i) {
      const profile::Row& row = profile.rows()[i];
      if (profile.weight(row) != 0) threads[profile.activity(row).thread].add(tree.node_of(i), profile.weight(row));
    }
  }
  std::erase_if(threads, [](const ThreadSamples& thread) { return thread.samples.empty(); });
  std::ranges::sort(threads, {}, [](const ThreadSamples& thread) { return std::pair(~thread.total, thread.thread); });
  return threads;
}

// Each sample spells out its whole stack, so the texts of recent ones are kept.
class StackTexts {
 public:
  StackTexts(const profile::StackTree& tree, Renumbering& frames) : tree_(tree), frames_(frames), nodes_(tree.size()) {}

  std::string_view operator()(uint32_t node) {
    constexpr size_t kMostKept = 64 << 20;
    if (texts_.size() > kMostKept) {
      nodes_.clear();
      texts_.clear();
      starts_.assign(1, 0);
    }
    const uint32_t number = nodes_(node);
    if (number + 1 == starts_.size()) {
      path_.clear();
      for (; node != profile::StackTree::kRoot; node = tree_.parent(node)) path_.push_back(frames_(tree_.frame(node)));
      for (size_t i = path_.size(); i-- != 0;) {
        const fmt::format_int frame(path_[i]);
        texts_.append(1, i + 1 == path_.size() ? '[' : ',').append(frame.data(), frame.size());
      }
      starts_.push_back(texts_.append(1, ']').size());
    }
    return std::string_view(texts_).substr(starts_[number], starts_[number + 1] - starts_[number]);
  }

 private:
  const profile::StackTree& tree_;
  Renumbering& frames_;
  Renumbering nodes_;
  std::string texts_;
  std::vector<size_t> starts_{0};
  std::vector<uint32_t> path_;
};

}  // namespace

Notes write_speedscope(const profile::Profile& profile, const Options& /*options*/, const Sink& sink) {
  const profile::Recording& recording = profile.recording();
  const CallTree tree(profile, CallTree::Waits::kAsLeaf);
  const std::vector<ThreadSamples> threads = samples_by_thread(profile, tree);
  const std::vector<uint32_t> depths = tree.nodes().depths();
  profile::Budget size = frame_budget();
  for (const ThreadSamples& thread : threads) {
    for (const ThreadSamples::Sample& sample : thread.samples) size.spend(depths[sample.node]);
  }

  const std::string_view unit = profile.metric_info().unit;
  Renumbering frames(profile.functions().size());
  StackTexts stack_text(tree.nodes(), frames);
  JsonStream json(sink);
  json.object([&] {
    json.field("$schema", "https://www.speedscope.app/file-format-schema.json");
    json.field("name", title_of(recording));
    json.field("exporter", "strobo");
    json.objects("profiles", threads, [&](const ThreadSamples& entry) {
      const profile::Thread& thread = recording.threads[entry.thread];
      json.field("type", "sampled");
      json.field("name", thread.tid == 0 ? std::string(thread.name) : fmt::format("{} ({})", thread.name, thread.tid));
      json.field("unit", unit == profile::kNanoseconds || unit == profile::kBytes ? unit : "none");
      json.field("startValue", 0);
      json.field("endValue", entry.total);
      json.array("samples", [&] {
        for (const ThreadSamples::Sample& sample : entry.samples) json.raw(stack_text(sample.node));
      });
      json.column("weights", entry.samples, &ThreadSamples::Sample::weight);
    });
    json.object("shared", [&] {
      json.objects("frames", frames.used(), [&](uint32_t index) {
        const profile::Function& function = profile.functions()[index];
        json.field("name", function.name);
        const std::string_view file = function.file == 0 ? function.module : recording.texts[function.file];
        if (!file.empty()) json.field("file", file);
      });
    });
  });
  json.finish();
  if (has_order(profile)) return {};
  return {"These stacks are summed, so their order in speedscope's Time Order view means nothing."};
}

}  // namespace strobo::exports
