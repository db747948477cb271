#include "cli/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <stdexcept>

#include "cli/caveats.h"
#include "cli/report_content.h"

namespace strobo::cli {
namespace {

using profile::FunctionCost;

size_t row_limit(const ReportOptions& options) {
  constexpr size_t kRowsOfText = 20;
  const size_t limit = options.limit.value_or(options.json ? 0 : kRowsOfText);
  return limit == 0 ? std::numeric_limits<size_t>::max() : limit;
}

void sort_by_total(std::vector<FunctionCost>& costs) {
  std::ranges::sort(costs, std::greater(),
                    [](const FunctionCost& cost) { return std::tuple(cost.total, cost.self, ~cost.function); });
}

// `details_of` is profile::calls_of or profile::line_costs.
template <typename Detail>
std::vector<Match<Detail>> find_matches(const ReportContent& content, std::string_view option, std::string_view name,
                                        std::vector<Detail> (*details_of)(const profile::Profile&,
                                                                          const std::vector<uint32_t>&)) {
  const std::vector<bool> matching = content.profile.functions().matching(name);
  std::vector<FunctionCost> costs = content.functions;
  std::erase_if(costs, [&](const FunctionCost& cost) { return !matching[cost.function]; });
  if (costs.empty()) {
    const bool is_known = std::ranges::count(matching, true) != 0;
    throw std::runtime_error(is_known ? fmt::format("{}: '{}' has no time under this metric and filter", option, name)
                                      : fmt::format("{}: no function's name contains '{}'", option, name));
  }
  sort_by_total(costs);
  if (costs.size() > content.limit) {
    say(fmt::format("{}: {} functions match '{}'; --limit 0 shows them all.", option, costs.size(), name));
    costs.resize(content.limit);
  }

  std::vector<uint32_t> functions(costs.size());
  std::ranges::transform(costs, functions.begin(), &FunctionCost::function);
  std::vector<Match<Detail>> matches;
  for (Detail& detail : details_of(content.profile, functions)) {
    matches.push_back({costs[matches.size()], std::move(detail)});
  }
  return matches;
}

}  // namespace

void run_report(const ReportOptions& options) {
  profile::RecordingFile file = open_recording(options.input);
  const profile::Profile profile(file.recording(), options.selection.metric, options.selection.filter);

  ReportContent content{.profile = profile, .limit = row_limit(options), .functions = function_costs(profile)};
  if (options.order == ReportOptions::Order::kTotal) sort_by_total(content.functions);
  if (options.tree) content.tree = tree_rows(profile, options.min_percent / 100);
  if (options.callers) content.calls = find_matches(content, "--callers", *options.callers, profile::calls_of);
  if (options.lines) content.lines = find_matches(content, "--lines", *options.lines, profile::line_costs);

  print_result(options.json ? report_json(content) : report_text(content, options.source_dirs, Style::of(stdout)));
  print_caveats(profile);
  if (options.callers || options.lines) return;
  if (const auto hint = missing_names_hint(profile, options.input.path)) say(*hint);
}

}  // namespace strobo::cli
