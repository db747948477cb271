#include "profile/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "profile/call_tree.h"
#include "profile/estimates.h"
#include "profile/matching.h"

namespace strobo::profile {
namespace {

// The chance of reporting any function as changed when none has. Each gets a part of it in proportion to its cost.
constexpr double kChance = 0.05;

double quantum_of(const Profile& profile) {
  const Recording& recording = profile.recording();
  double weights = 0;
  double squares = 0;
  uint64_t least = ~uint64_t{0};
  for (const Row& row : profile.rows()) {
    const auto weight = static_cast<double>(profile.weight(row));
    if (weight == 0) continue;
    least = std::min(least, profile.weight(row));
    if (!profile.activity(row).is_sample()) continue;
    weights += weight;
    squares += weight * weight / static_cast<double>(row.count);
  }
  const std::string_view unit = profile.metric_info().unit;
  if (profile.total() == 0 || (unit != kNanoseconds && unit != kBytes)) return 1;
  const auto interval = static_cast<double>(unit == kNanoseconds ? recording.session.interval_ns : 0);
  if (recording.has_times) return std::max(interval, weights == 0 ? 1 : squares / weights);
  return interval != 0 ? interval : static_cast<double>(least);
}

// One run's costs, by function.
struct Costs {
  std::vector<std::pair<uint32_t, double>> self;
  std::vector<std::pair<uint32_t, double>> total;
  double whole = 0;
};

// `scratch` has a zero for each function, and is left so.
Costs costs_of(const StackTree& tree, const WeightedTree& weights, const std::vector<uint32_t>& functions,
               std::vector<uint32_t>& scratch) {
  NumberMap<std::pair<double, double>> sums;
  weights.walk(
      [&](uint32_t node) {
        const uint32_t function = functions[tree.frame(node)];
        auto& [self, total] = sums[function];
        self += static_cast<double>(weights.self(node));
        if (scratch[function]++ == 0) total += static_cast<double>(weights.total(node));
        return true;
      },
      [&](uint32_t node) { --scratch[functions[tree.frame(node)]]; });
  Costs costs{.whole = static_cast<double>(weights.total(StackTree::kRoot))};
  for (const auto& [function, sum] : sums) {
    costs.self.emplace_back(function, sum.first);
    costs.total.emplace_back(function, sum.second);
  }
  return costs;
}

}  // namespace

void Comparison::add(Side side, const std::string& file, const Profile& profile) {
  const Recording& recording = profile.recording();
  const MetricInfo& metric = profile.metric_info();
  if (runs_.empty()) {
    result_.metric = metric.name;
    result_.title = metric.title();
    result_.unit = metric.unit;
  } else if (metric.name != result_.metric || metric.unit != result_.unit) {
    throw std::runtime_error(fmt::format("it has {} ({}), which cannot be compared with {} ({})", metric.name,
                                         metric.unit, result_.metric, result_.unit));
  }
  (side == kBefore ? result_.before_files : result_.after_files).push_back(file);
  intervals_.insert(recording.session.interval_ns);
  has_bare_counts_ |= !recording.has_times && metric.name == "count";

  const CallTree calls(profile, CallTree::Waits::kInFunction);
  Run& run = runs_.emplace_back(Run{.side = side, .quantum = quantum_of(profile), .tree = calls.nodes()});
  run.self.resize(run.tree.size());
  for (size_t row = 0; row < profile.rows().size(); ++row)
    run.self[calls.node_of(row)] += profile.weight(profile.rows()[row]);
  std::vector<uint32_t> builds;
  for (const Binary& binary : recording.binaries) {
    builds.push_back(texts_.intern(fmt::format("{} {} {}", binary.build_id, binary.file_size, binary.file_modified)));
    builds_[side].insert(builds.back());
  }
  for (uint32_t i = 0; i < profile.functions().size(); ++i) {
    const Function& function = profile.functions()[i];
    run.names.push_back({texts_.intern(without_build_marks(function.name)), texts_.intern(function.module),
                         function.is_named ? 0 : builds[function.binary]});
  }
}

// By name alone, since a rebuilt program or library often has a new file name.
std::vector<std::vector<uint32_t>> Comparison::match_functions() {
  const size_t given_texts = texts_.size();
  NumberMap<uint32_t> indexes;
  std::vector<std::vector<uint32_t>> functions;
  for (const Run& run : runs_) {
    functions.emplace_back();
    for (const Name& name : run.names) {
      uint32_t key = name.name;
      if (name.build != 0 && !builds_[1 - run.side].contains(name.build)) {
        key = texts_.intern("[unnamed code]");
      } else if (const uint32_t bare = texts_.intern(without_parameters(texts_[key])); bare < given_texts) {
        key = bare;  // A recording has parameters only where it saw two overloads.
      }
      const auto [entry, is_new] = indexes.try_emplace(key, result_.functions.size());
      if (is_new) result_.functions.push_back({.name = std::string(texts_[key])});
      if (name.module != 0) result_.functions[entry->second].module = texts_[name.module];
      functions.back().push_back(entry->second);
    }
  }
  return functions;
}

void Comparison::add_caveats() {
  std::vector<std::string>& caveats = result_.caveats;
  const size_t fewer = std::min(result_.before_files.size(), result_.after_files.size());
  if (runs_.size() == 2) {
    caveats.emplace_back(
        "With one recording a side, this sees sampling noise only, and not how much runs differ. Give five or more a "
        "side.");
  } else if (fewer == 1) {
    caveats.emplace_back(
        "One side has a single recording, so its runs are taken to differ as much as the other side's.");
  }
  if (has_bare_counts_)
    caveats.emplace_back(
        "The counts of folded stacks are taken to be samples. If they are times, the sampling noise is larger than "
        "shown.");
  if (result_.metric == "samples" && intervals_.size() > 1)
    caveats.emplace_back("The recordings have different rates, so their samples cannot be compared: use --metric cpu.");
}

Difference Comparison::finish(bool with_tree) {
  const std::vector<std::vector<uint32_t>> functions = match_functions();
  std::vector<uint32_t> scratch(result_.functions.size());
  std::vector<Costs> costs(runs_.size());
  std::vector<Estimator::Run> runs;
  for (size_t i = 0; i < runs_.size(); ++i) {
    costs[i] = costs_of(runs_[i].tree, WeightedTree(runs_[i].tree, runs_[i].self), functions[i], scratch);
    runs.push_back({runs_[i].side == kAfter, runs_[i].quantum, costs[i].whole, &costs[i].self});
  }
  Estimator estimator(runs, result_.functions.size());
  result_.has_rest = estimator.has_rest();
  result_.common = estimator.common();

  Estimator::Tallies whole(1);
  Estimator::Tallies self(result_.functions.size());
  Estimator::Tallies total(result_.functions.size());
  for (size_t i = 0; i < runs_.size(); ++i) {
    estimator.count(whole[0], i, costs[i].whole);
    for (const auto& [function, cost] : costs[i].self) estimator.count(self[function], i, cost);
    for (const auto& [function, cost] : costs[i].total) estimator.count(total[function], i, cost);
  }
  result_.whole = estimator.changes(whole, kChance).front();
  result_.whole.relative = result_.whole.plain;
  // Each function is judged twice: plainly, and against the rest.
  const std::vector<Change> self_changes = estimator.changes(self, kChance / 2);
  const std::vector<Change> total_changes = estimator.changes(total, kChance / 2);
  for (size_t i = 0; i < result_.functions.size(); ++i) {
    result_.functions[i].self = self_changes[i];
    result_.functions[i].total = total_changes[i];
  }

  if (with_tree) {
    Estimator::Tallies nodes;
    for (size_t i = 0; i < runs_.size(); ++i) {
      const StackTree& tree = runs_[i].tree;
      const WeightedTree weights(tree, runs_[i].self);
      std::vector<uint32_t> common(tree.size());
      NumberMap<double> sums;  // Two of a run's nodes are one here if their names match.
      for (uint32_t node = 1; node < tree.size(); ++node) {
        common[node] = result_.tree.child(common[tree.parent(node)], functions[i][tree.frame(node)]);
        sums[common[node]] += static_cast<double>(weights.total(node));
      }
      nodes.resize(result_.tree.size());
      for (const auto& [node, cost] : sums) estimator.count(nodes[node], i, cost);
    }
    result_.nodes = estimator.changes(nodes, kChance / 2);
    result_.nodes[StackTree::kRoot] = result_.whole;
  }
  add_caveats();
  return std::move(result_);
}

}  // namespace strobo::profile
