#include <algorithm>
#include <string>
#include <tuple>
#include <vector>

#include "export/writers.h"
#include "profile/call_tree.h"
#include "profile/limits.h"
#include "profile/text.h"

namespace strobo::exports {
namespace {

using profile::StackTree;

// The format has no escapes.
std::string frame_text(std::string_view name) {
  std::string text = profile::printable(name);
  std::ranges::replace(text, ';', ':');
  return text;
}

struct Line {
  uint32_t thread_name;
  uint32_t node;
  uint64_t weight;
};

// Threads of the same name share their lines.
std::vector<Line> merged_lines(const profile::Profile& profile, const profile::CallTree& tree,
                               profile::TextTable& names) {
  std::vector<uint32_t> thread_names(profile.recording().threads.size(), profile::kNone);
  std::vector<Line> parts;
  for (size_t i = 0; i < profile.rows().size(); ++i) {
    const profile::Row& row = profile.rows()[i];
    if (profile.weight(row) == 0) continue;
    const uint32_t thread = profile.activity(row).thread;
    if (thread_names[thread] == profile::kNone) {
      thread_names[thread] = names.intern(frame_text(profile.recording().threads[thread].name));
    }
    parts.push_back({thread_names[thread], tree.node_of(i), profile.weight(row)});
  }
  const auto key = [](const Line& line) { return profile::pack(line.thread_name, line.node); };
  std::ranges::sort(parts, {}, key);

  std::vector<Line> lines;
  for (const Line& part : parts) {
    if (lines.empty() || key(lines.back()) != key(part)) lines.push_back({part.thread_name, part.node, 0});
    lines.back().weight += part.weight;
  }
  return lines;
}

}  // namespace

// Lines of "thread;root;...;leaf N", with time in microseconds.
Notes write_folded(const profile::Profile& profile, const Options& /*options*/, const Sink& sink) {
  const profile::CallTree tree(profile, profile::CallTree::Waits::kAsLeaf);
  const StackTree& nodes = tree.nodes();
  profile::TextTable names;
  const std::vector<Line> lines = merged_lines(profile, tree, names);

  std::vector<std::string_view> frames(profile.functions().size());
  std::vector<uint64_t> path_sizes(nodes.size());
  for (uint32_t node = 1; node < nodes.size(); ++node) {
    std::string_view& frame = frames[nodes.frame(node)];
    if (frame.empty()) frame = names[names.intern(frame_text(profile.functions()[nodes.frame(node)].name))];
    path_sizes[node] = path_sizes[nodes.parent(node)] + 1 + frame.size();
  }
  profile::Budget size(profile::kMaxExportedText, "the folded stacks would take over 4 GiB; narrow them with a filter");
  for (const Line& line : lines) size.spend(names[line.thread_name].size() + path_sizes[line.node]);

  // What rounding takes from one line goes to the next, so that the total stays true.
  const uint64_t unit = profile.metric_info().unit == profile::kNanoseconds ? 1000 : 1;
  uint64_t carried = unit / 2;
  std::string text;
  for (const Line& line : lines) {
    const uint64_t count = (carried + line.weight) / unit;
    carried = (carried + line.weight) % unit;
    if (count == 0) continue;
    const size_t line_start = text.size();
    text += names[line.thread_name];
    text.resize(text.size() + path_sizes[line.node]);
    char* end = text.data() + text.size();
    for (uint32_t node = line.node; node != StackTree::kRoot; node = nodes.parent(node)) {
      const std::string_view frame = frames[nodes.frame(node)];
      end = std::ranges::copy_backward(frame, end).out;
      *--end = ';';
    }
    if (!profile.recording().has_threads) text.erase(line_start, names[line.thread_name].size() + 1);
    text.append(1, ' ').append(std::to_string(count)).append(1, '\n');
    if (text.size() >= kPieceSize) {
      sink(text);
      text.clear();
    }
  }
  sink(text);
  return {};
}

}  // namespace strobo::exports
