#include "profile/excess.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "profile/tables.h"

namespace strobo::profile {
namespace {

// A difference of less than this share of the slow instances' time explains nothing.
constexpr double kLeastShare = 0.02;

size_t count_slow(const Recording& recording, const SpanGroup& group) {
  const Spread& spread = group.durations;
  const auto count_over = [&](uint64_t ns) -> size_t {
    return std::ranges::count_if(group.instances, [&](uint32_t i) { return recording.markers[i].duration_ns() > ns; });
  };
  if (group.instances.size() == 1) return 1;
  if (spread.max_ns - spread.p50_ns > spread.p50_ns) return count_over(2 * spread.p50_ns);
  return std::min(count_over(spread.p50_ns), (group.instances.size() + 99) / 100);
}

// Wall time for one instance.
struct Averages {
  double whole = 0;
  std::vector<double> total;  // For each function, as are the next two.
  std::vector<double> self;
  std::vector<double> wait;

  Averages(const Profile& profile, const std::vector<uint32_t>& instances)
      : total(profile.functions().size()), self(total), wait(total) {
    const Profile inside = profile.within(SpanCover(profile.recording(), instances));
    const auto each = [&](uint64_t ns) { return static_cast<double>(ns) / static_cast<double>(instances.size()); };
    for (const FunctionCost& cost : function_costs(inside)) {
      total[cost.function] = each(cost.total);
      self[cost.function] = each(cost.self);
      whole += each(cost.self);
    }
    for (const Row& row : inside.rows()) {
      if (const uint32_t function = profile.functions().wait(row.activity); function != kNone) {
        total[function] = wait[function] += each(row.duration_ns);
      }
    }
  }
};

// For each function, the fewest callers that it ever has.
std::vector<uint32_t> least_depths(const Profile& profile) {
  const StackTree& stacks = profile.recording().stacks;
  std::vector<uint32_t> least(profile.functions().size(), kNone);
  std::vector<uint32_t> depths(stacks.size());
  for (uint32_t node = 1; node < stacks.size(); ++node) {
    depths[node] = depths[stacks.parent(node)];
    for (const Frame& frame : profile.functions().at(stacks.frame(node))) {
      least[frame.function] = std::min(least[frame.function], depths[node]++);
    }
  }
  return least;
}

}  // namespace

SlowSpans explain_slow(const Profile& profile, const SpanGroup& group) {
  SlowSpans result{count_slow(profile.recording(), group)};
  if (result.count == 0 || !group.track.empty()) return result;
  const auto first_typical = group.instances.begin() + static_cast<ptrdiff_t>(result.count);
  const Averages slow(profile, {group.instances.begin(), first_typical});
  const Averages typical(profile, {first_typical, group.instances.end()});
  const std::vector<uint32_t> depths = least_depths(profile);
  const double least = kLeastShare * slow.whole;

  std::multimap<std::tuple<int, double, uint32_t>, Excess> ranked;
  for (uint32_t function = 0; function < depths.size(); ++function) {
    const double more = slow.total[function] - typical.total[function];
    if (more <= least) continue;
    const auto rank = [&](int tier, double amount) {
      const auto rounded = [](double ns) { return static_cast<uint64_t>(std::round(ns)); };
      ranked.emplace(std::tuple(tier, -amount, depths[function]),
                     Excess{function, rounded(slow.total[function]), rounded(typical.total[function])});
    };
    // Every caller of the span grows as much as the span does, and so is never lacking.
    const double lacking =
        typical.whole == 0 ? 0 : slow.total[function] - typical.total[function] / typical.whole * slow.whole;
    if (slow.wait[function] != 0) {
      rank(1, more);
    } else if (lacking > least) {
      rank(0, lacking);
    } else if (const double own = slow.self[function] - typical.self[function]; own > least) {
      rank(2, own);
    }
  }
  for (const auto& [rank, excess] : ranked) result.excess.push_back(excess);
  return result;
}

}  // namespace strobo::profile
