#include "profile/tables.h"

#include <algorithm>
#include <map>

#include "profile/call_tree.h"

namespace strobo::profile {
namespace {

// Sums a key's weight during a walk, counting only the outermost of nested appearances.
struct Tally {
  uint64_t self = 0;
  uint64_t total = 0;
  uint32_t open = 0;

  void enter(uint64_t weight) { total += open++ == 0 ? weight : 0; }
  void leave() { --open; }
};

// Calls `find(node, use)` to have `use` called with each tally that the node counts for.
template <typename Find>
void tally_totals(const WeightedTree& weights, Find find) {
  weights.walk(
      [&](uint32_t node) {
        find(node, [&](Tally& tally) { tally.enter(weights.total(node)); });
        return true;
      },
      [&](uint32_t node) { find(node, [](Tally& tally) { tally.leave(); }); });
}

std::vector<uint32_t> positions(const Profile& profile, const std::vector<uint32_t>& functions) {
  std::vector<uint32_t> position(profile.functions().size(), kNone);
  for (uint32_t i = 0; i < functions.size(); ++i) position[functions[i]] = i;
  return position;
}

const Frame& leaf_frame(const Profile& profile, const Row& row) {
  return profile.functions().at(profile.recording().stacks.frame(row.stack)).back();
}

std::vector<Call> sorted_calls(const std::map<uint32_t, Tally>& tallies) {
  std::vector<Call> calls;
  calls.reserve(tallies.size());
  for (const auto& [function, tally] : tallies) calls.push_back({function, tally.total});
  std::ranges::sort(calls, std::greater(), [](const Call& call) { return std::pair(call.total, ~call.function); });
  return calls;
}

template <typename IndexOf>
std::vector<TimeSplit> split_times(const Profile& profile, size_t count, IndexOf index_of) {
  std::vector<TimeSplit> splits(count);
  for (const Row& row : profile.rows()) {
    const Activity& activity = profile.activity(row);
    TimeSplit& split = splits[index_of(activity)];
    split.index = index_of(activity);
    split.weight += profile.weight(row);
    split.samples += profile.weight(row, Metric::kSamples);
    split.running_ns += profile.weight(row, Metric::kCpu);
    const uint64_t wall_ns = profile.weight(row, Metric::kWall);
    split.wall_ns += wall_ns;
    if (activity.is_waiting()) {
      (activity.state == format::ThreadState::kRunnable ? split.runnable_ns : split.blocked_ns) += wall_ns;
    }
  }
  std::erase_if(splits, [](const TimeSplit& split) { return split.weight == 0 && split.wall_ns == 0; });
  std::ranges::sort(splits, std::greater(),
                    [](const TimeSplit& split) { return std::tuple(split.weight, split.wall_ns, ~split.index); });
  return splits;
}

}  // namespace

std::vector<FunctionCost> function_costs(const Profile& profile) {
  const Functions& functions = profile.functions();
  std::vector<Tally> tallies(functions.size());
  tally_totals(weigh_stacks(profile), [&](uint32_t stack, auto use) {
    for (const Frame& frame : functions.at(profile.recording().stacks.frame(stack))) use(tallies[frame.function]);
  });
  for (const Row& row : profile.rows()) tallies[leaf_frame(profile, row).function].self += profile.weight(row);

  std::vector<FunctionCost> costs;
  for (uint32_t function = 0; function < tallies.size(); ++function) {
    if (tallies[function].total != 0) costs.push_back({function, tallies[function].self, tallies[function].total});
  }
  std::ranges::sort(costs, [&](const FunctionCost& a, const FunctionCost& b) {
    return std::tie(b.self, b.total, functions[a.function].name, a.function) <
           std::tie(a.self, a.total, functions[b.function].name, b.function);
  });
  return costs;
}

std::vector<TreeRow> tree_rows(const Profile& profile, double min_share) {
  const CallTree tree(profile, CallTree::Waits::kAsLeaf);
  WeightedTree weights = tree.weighted();
  weights.sort_children();
  const double min_weight = min_share * static_cast<double>(profile.total());

  std::vector<TreeRow> rows;
  std::vector<size_t> path;  // The row of each node that the walk is in.
  weights.walk(
      [&](uint32_t node) {
        const FunctionCost cost{tree.nodes().frame(node), weights.self(node), weights.total(node)};
        if (static_cast<double>(cost.total) < min_weight) return false;
        // A function that calls nothing but itself takes one row, however deep it goes.
        const uint32_t parent = tree.nodes().parent(node);
        if (!path.empty() && tree.nodes().frame(parent) == cost.function &&
            weights.self(parent) + cost.total == weights.total(parent)) {
          rows.back().cost.self += cost.self;
          ++rows.back().repeats;
        } else {
          rows.push_back({.cost = cost, .depth = path.empty() ? 0 : rows[path.back()].depth + 1});
        }
        path.push_back(rows.size() - 1);
        return true;
      },
      [&](uint32_t /*node*/) { path.pop_back(); });
  return rows;
}

std::vector<Calls> calls_of(const Profile& profile, const std::vector<uint32_t>& functions) {
  const std::vector<uint32_t> position = positions(profile, functions);
  std::vector<std::map<uint32_t, Tally>> callers(functions.size());
  std::vector<std::map<uint32_t, Tally>> callees(functions.size());
  const CallTree tree(profile, CallTree::Waits::kInFunction);
  tally_totals(tree.weighted(), [&](uint32_t node, auto use) {
    const uint32_t parent = tree.nodes().parent(node);
    if (parent == StackTree::kRoot) return;
    const uint32_t caller = tree.nodes().frame(parent);
    const uint32_t callee = tree.nodes().frame(node);
    if (position[callee] != kNone) use(callers[position[callee]][caller]);
    if (position[caller] != kNone) use(callees[position[caller]][callee]);
  });

  std::vector<Calls> calls;
  calls.reserve(functions.size());
  for (size_t i = 0; i < functions.size(); ++i) calls.push_back({sorted_calls(callers[i]), sorted_calls(callees[i])});
  return calls;
}

std::vector<std::vector<LineCost>> line_costs(const Profile& profile, const std::vector<uint32_t>& functions) {
  const std::vector<uint32_t> position = positions(profile, functions);
  std::vector<std::map<std::pair<uint32_t, uint32_t>, Tally>> tallies(functions.size());
  const auto use_line = [&](const Frame& frame, auto use) {
    if (position[frame.function] == kNone) return;
    use(tallies[position[frame.function]][{frame.line == 0 ? 0 : frame.file, frame.line}]);
  };
  tally_totals(weigh_stacks(profile), [&](uint32_t stack, auto use) {
    for (const Frame& frame : profile.functions().at(profile.recording().stacks.frame(stack))) use_line(frame, use);
  });
  for (const Row& row : profile.rows()) {
    const uint64_t weight = profile.weight(row);
    if (weight != 0) use_line(leaf_frame(profile, row), [&](Tally& tally) { tally.self += weight; });
  }

  std::vector<std::vector<LineCost>> costs(functions.size());
  for (size_t i = 0; i < functions.size(); ++i) {
    for (const auto& [place, tally] : tallies[i]) {
      costs[i].push_back({place.first, place.second, tally.self, tally.total});
    }
  }
  return costs;
}

std::vector<TimeSplit> thread_times(const Profile& profile) {
  return split_times(profile, profile.recording().threads.size(),
                     [](const Activity& activity) { return activity.thread; });
}

std::vector<TimeSplit> process_times(const Profile& profile) {
  const Recording& recording = profile.recording();
  return split_times(profile, recording.processes.size(),
                     [&](const Activity& activity) { return recording.threads[activity.thread].process; });
}

std::vector<WaitCost> wait_costs(const Profile& profile) {
  std::map<std::string_view, uint64_t> times;
  for (const Row& row : profile.rows()) {
    const Activity& activity = profile.activity(row);
    const uint64_t wall_ns = profile.weight(row, Metric::kWall);
    if (!activity.is_waiting() || wall_ns == 0) continue;
    const std::string_view call = activity.wait == 0 ? "unknown" : profile.recording().texts[activity.wait];
    times[activity.state == format::ThreadState::kRunnable ? "runnable" : call] += wall_ns;
  }
  std::vector<WaitCost> costs;
  costs.reserve(times.size());
  for (const auto& [name, ns] : times) costs.push_back({std::string(name), ns});
  std::ranges::sort(
      costs, [](const WaitCost& a, const WaitCost& b) { return std::tie(b.ns, a.name) < std::tie(a.ns, b.name); });
  return costs;
}

NumberMap<WaitCost> main_states(const Profile& profile) {
  NumberMap<uint64_t> times;
  NumberMap<WaitCost> states;
  for (const Row& row : profile.rows()) {
    const uint32_t function = leaf_frame(profile, row).function;
    const uint64_t ns = times[pack(function, profile.functions().wait(row.activity))] +=
        profile.weight(row, Metric::kWall);
    if (ns > states[function].ns) states[function] = {state_name(profile.recording(), profile.activity(row)), ns};
  }
  return states;
}

}  // namespace strobo::profile
