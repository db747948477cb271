// V8's CPU profile, which has one thread. A sample in it lasts until the next, but DevTools' tree counts samples, so
// they are cut to about one length.
#include <fmt/core.h>

#include <algorithm>

#include "export/json_stream.h"
#include "export/timeline.h"
#include "export/writers.h"
#include "profile/call_tree.h"
#include "profile/quantities.h"

namespace strobo::exports {
namespace {

using profile::StackTree;

constexpr uint64_t kMostExtraSamples = 1'000'000;
constexpr uint64_t kStartTime = 1'000'000;  // DevTools draws nothing if it is 0.
constexpr uint32_t kIdleId = 2;             // The root's is 1.

class CpuProfileWriter {
 public:
  CpuProfileWriter(const profile::Profile& profile, const std::vector<Stretch>& stretches, const Sink& sink)
      : profile_(profile), stretches_(stretches), calls_(profile, profile::CallTree::Waits::kAsLeaf), json_(sink) {}

  void write() {
    const uint64_t start = stretches_.empty() ? 0 : stretches_.front().start;
    const uint64_t end = stretches_.empty() ? 0 : stretches_.back().end;
    length_ = std::max({uint64_t{1000}, profile_.recording().session.interval_ns,
                        (end - start) / (kMostExtraSamples + stretches_.size())});
    json_.object([&] {
      json_.array("nodes", [&] { write_nodes(); });
      json_.field("startTime", kStartTime + microseconds(start));
      json_.field("endTime", kStartTime + microseconds(end));
      json_.array("samples", [&] { for_each_sample([&](uint32_t id, uint64_t) { json_.value(id); }); });
      json_.array("timeDeltas", [&] {
        uint64_t last = microseconds(start);
        for_each_sample([&](uint32_t, uint64_t time) { json_.value(time - std::exchange(last, time)); });
      });
    });
    json_.finish();
  }

 private:
  static uint32_t id_of(uint32_t node) { return node == StackTree::kRoot ? 1 : node + kIdleId; }

  // The last sample is idle, since viewers do not agree on how long that one lasts.
  template <typename Use>
  void for_each_sample(Use use) const {
    const auto cover = [&](uint32_t id, uint64_t start, uint64_t end) {
      const uint64_t parts = count_parts(end - start, length_);
      for (uint64_t i = 0; i < parts; ++i) use(id, microseconds(start + part_offset(end - start, i, parts)));
    };
    for (size_t i = 0; i < stretches_.size(); ++i) {
      const Stretch& stretch = stretches_[i];
      if (i != 0 && stretches_[i - 1].end != stretch.start) cover(kIdleId, stretches_[i - 1].end, stretch.start);
      cover(id_of(calls_.node_of(stretch.stack, stretch.activity)), stretch.start, stretch.end);
    }
    use(kIdleId, stretches_.empty() ? 0 : microseconds(stretches_.back().end));
  }

  // A function's own line is not known, and the line of a sample would send a click to the wrong place.
  static std::string call_frame(std::string_view name, std::string_view url) {
    return fmt::format(R"({{"functionName":{},"scriptId":"0","url":{},"lineNumber":-1,"columnNumber":-1}})",
                       JsonStream::quoted(name), JsonStream::quoted(url));
  }

  void write_nodes() {
    const StackTree& tree = calls_.nodes();
    std::vector<bool> used(tree.size());
    for (const Stretch& stretch : stretches_) used[calls_.node_of(stretch.stack, stretch.activity)] = true;
    std::vector<uint32_t> first_child(tree.size());
    std::vector<uint32_t> next_sibling(tree.size());
    std::vector<std::string> frames(profile_.functions().size());
    profile::Budget size(profile::kMaxExportedText, "the profile would take over 4 GiB; narrow it with a filter");
    for (uint32_t node = tree.size() - 1; node != StackTree::kRoot; --node) {
      if (!used[node]) continue;
      used[tree.parent(node)] = true;
      next_sibling[node] = std::exchange(first_child[tree.parent(node)], node);
      std::string& frame = frames[tree.frame(node)];
      const profile::Function& function = profile_.functions()[tree.frame(node)];
      if (frame.empty())
        frame =
            call_frame(function.name, function.file == 0 ? function.module : profile_.recording().texts[function.file]);
      size.spend(frame.size());
    }

    const auto write_node = [&](uint32_t id, std::string_view frame, uint32_t child) {
      json_.object([&] {
        json_.field("id", id);
        json_.value("callFrame");
        json_.raw(frame);
        json_.array("children", [&] {
          if (id == id_of(StackTree::kRoot)) json_.value(kIdleId);
          for (; child != StackTree::kRoot; child = next_sibling[child]) json_.value(id_of(child));
        });
      });
    };
    write_node(id_of(StackTree::kRoot), call_frame("(root)", ""), first_child[StackTree::kRoot]);
    write_node(kIdleId, call_frame("(idle)", ""), StackTree::kRoot);
    for (uint32_t node = 1; node < tree.size(); ++node) {
      if (used[node]) write_node(id_of(node), frames[tree.frame(node)], first_child[node]);
    }
  }

  const profile::Profile& profile_;
  const std::vector<Stretch>& stretches_;
  profile::CallTree calls_;
  JsonStream json_;
  uint64_t length_ = 0;
};

}  // namespace

Notes write_cpuprofile(const profile::Profile& profile, const Options& /*options*/, const Sink& sink) {
  const Timeline timeline(profile);
  const Strand* busiest = timeline.busiest();
  const std::vector<Stretch> none;
  CpuProfileWriter(profile, busiest == nullptr ? none : busiest->stretches, sink).write();

  const size_t threads =
      std::ranges::count_if(timeline.strands(), [](const Strand& strand) { return !strand.stretches.empty(); });
  if (threads <= 1) return {};
  return {fmt::format(
      "A cpuprofile holds one thread. This is the busiest, {} ({}), and {} left out: choose with --threads.",
      busiest->name, profile.recording().threads[busiest->thread].tid,
      profile::format_count(threads - 1, "other is", "others are"))};
}

}  // namespace strobo::exports
