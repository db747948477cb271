#include "profile/estimates.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "profile/annotations.h"

namespace strobo::profile {
namespace {

constexpr double kFewestSamples = 20;  // In a run, for a function to have a say in the pace.
constexpr size_t kFewestFunctions = 3;
constexpr double kCommonChance = 0.01;

struct Vote {
  double ratio;
  double weight;
  uint32_t function;
};

Vote weighted_median(std::vector<Vote> votes) {
  std::ranges::sort(votes, {}, [](const Vote& vote) { return std::pair(vote.ratio, vote.function); });
  double rest = 0;
  for (const Vote& vote : votes) rest += vote.weight / 2;
  return *std::ranges::find_if(votes, [&](const Vote& vote) { return (rest -= vote.weight) <= 0; });
}

}  // namespace

Estimator::Estimator(std::vector<Run> runs, size_t function_count) : runs_(std::move(runs)), paces_(runs_.size(), 1) {
  for (const Run& run : runs_) ++counts_[run.is_after];
  std::vector<std::array<double, 2>> means(function_count);
  std::array<double, 2> quanta{};
  for (const Run& run : runs_) {
    const double count = counts_[run.is_after];
    quanta[run.is_after] += run.quantum / count;
    floors_[run.is_after] += run.quantum * run.quantum / (count * count);
    for (const auto& [function, cost] : *run.self) means[function][run.is_after] += cost / count;
  }

  std::vector<Vote> votes;
  for (uint32_t function = 0; function < function_count; ++function) {
    const auto [before, after] = means[function];
    if (before >= kFewestSamples * quanta[0] && after >= kFewestSamples * quanta[1])
      votes.push_back({after / before, std::sqrt(std::min(before, after)), function});
  }
  has_rest_ = votes.size() >= kFewestFunctions;
  if (!has_rest_) return;
  // No function may outvote the rest.
  std::ranges::sort(votes, std::greater(), &Vote::weight);
  votes[0].weight = votes[1].weight;
  const Vote typical = weighted_median(votes);
  // A median varies by pi/2 times as much as a mean of the same samples.
  for (const size_t side : {0, 1}) {
    double cost = 0;
    for (const Vote& vote : votes) cost += means[vote.function][side];
    common_variance_ += std::numbers::pi / 2 * quanta[side] / (cost * counts_[side]);
  }

  std::vector<uint32_t> places(function_count, kNone);
  for (uint32_t i = 0; i < votes.size(); ++i) places[votes[i].function] = i;
  std::array<Sums, 2> levels;
  for (size_t i = 0; i < runs_.size(); ++i) {
    const bool side = runs_[i].is_after;
    for (Vote& vote : votes) vote.ratio = 0;
    for (const auto& [function, cost] : *runs_[i].self) {
      if (places[function] != kNone) votes[places[function]].ratio = cost / means[function][side];
    }
    if (const double pace = weighted_median(votes).ratio; pace > 0) paces_[i] = pace;
    if (side) paces_[i] *= typical.ratio;
    levels[side].values += paces_[i];
    levels[side].squares += paces_[i] * paces_[i];
  }
  common_ = interval(levels, common_variance_ * typical.ratio * typical.ratio, kCommonChance);
}

void Estimator::count(std::array<Tally, 2>& tally, size_t run, double cost) const {
  Tally& side = tally[runs_[run].is_after];
  const double paced = cost / paces_[run];
  side.plain = {side.plain.values + cost, side.plain.squares + cost * cost};
  side.paced = {side.paced.values + paced, side.paced.squares + paced * paced};
  // Binomial: a run's whole comes from a clock, and only its division is left to chance.
  if (cost != 0) side.sampling += runs_[run].quantum * cost * std::max(0.0, 1 - cost / runs_[run].whole);
}

// Welch's interval, but never narrower than sampling allows: a few runs can agree by luck.
Interval Estimator::interval(const std::array<Sums, 2>& sums, double sampling_variance, double chance) {
  std::array<double, 2> means{};
  std::array<double, 2> variances{};  // Of the means.
  double spread_of_variance = 0;
  for (const size_t side : {0, 1}) {
    const double count = counts_[side];
    means[side] = sums[side].values / count;
    if (count == 1) continue;
    variances[side] = std::max(0.0, sums[side].squares - count * means[side] * means[side]) / (count - 1) / count;
    spread_of_variance += variances[side] * variances[side] / (count - 1);
  }
  Interval result{means[1] - means[0], limits_(chance, StudentLimits::kNormal) * std::sqrt(sampling_variance)};
  if (spread_of_variance == 0) return result;
  double variance = variances[0] + variances[1];
  const double degrees = variance * variance / spread_of_variance;
  if (counts_[0] == 1 || counts_[1] == 1) variance *= counts_[0] + counts_[1];
  result.margin = std::max(result.margin, limits_(chance, degrees) * std::sqrt(variance));
  return result;
}

std::vector<Change> Estimator::changes(const Tallies& tallies, double chance) {
  const auto cost_of = [](const std::array<Tally, 2>& tally) { return tally[0].plain.values + tally[1].plain.values; };
  double all = 0;
  for (const auto& tally : tallies) all += cost_of(tally);
  const double factor = 1 + common_.value;

  std::vector<Change> changes;
  changes.reserve(tallies.size());
  for (const auto& tally : tallies) {
    const auto& [before, after] = tally;
    const double own_chance = all == 0 ? chance : chance * (cost_of(tally) / all);
    const double before_variance = before.sampling / (counts_[0] * counts_[0]) + floors_[0];
    const double after_variance = after.sampling / (counts_[1] * counts_[1]) + floors_[1];
    Change change{.before = before.plain.values / counts_[0], .after = after.plain.values / counts_[1]};
    change.relative = change.plain =
        interval({before.plain, after.plain}, before_variance + after_variance, own_chance);
    if (has_rest_) {
      const double variance =
          before_variance + (after_variance + change.after * change.after * common_variance_) / (factor * factor);
      change.relative = interval({before.paced, after.paced}, variance, own_chance);
    }
    changes.push_back(change);
  }
  return changes;
}

}  // namespace strobo::profile
