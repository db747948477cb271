#include "cli/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <stdexcept>

#include "cli/hints.h"
#include "cli/report_content.h"
#include "profile/caveats.h"
#include "profile/limits.h"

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

// A few bytes of a recording can repeat a long name, or a stack of them.
void check_listed_size(const ReportContent& content) {
  constexpr size_t kMarkerSize = 256;  // Both besides the texts.
  constexpr size_t kRowSize = 32;
  const profile::Recording& recording = content.profile.recording();
  profile::Budget size(profile::kMaxListedSize, "the markers would take over 256 MiB; give a name, a range or --limit");
  for (const uint32_t index : content.top(*content.markers)) {
    const profile::Marker& marker = recording.markers[index];
    for (const uint32_t text : {marker.name, marker.category, marker.track}) size.spend(recording.texts[text].size());
    size.spend(kMarkerSize);
    if (marker.thread != profile::kNone) size.spend(recording.threads[marker.thread].name.size());
    for (const profile::Field& field : recording.fields_of(marker))
      size.spend(kRowSize + recording.texts[field.name].size() + recording.texts[field.text].size());
    for (const std::string_view name : stack_names(content.profile, marker.stack)) size.spend(kRowSize + name.size());
  }
}

void add_annotations(const ReportOptions& options, ReportContent& content) {
  constexpr size_t kSlowestShown = 10;
  const profile::Profile& profile = content.profile;
  content.group_key = options.group_by;
  if (options.group_by) content.groups = groups_by(profile, *options.group_by);

  if (options.spans) content.spans = spans_named(profile, *options.spans, "--spans");
  if (options.frames && options.spans != "frame") {
    std::ranges::move(spans_named(profile, "frame", "--frames"), std::back_inserter(content.spans));
  }
  for (const profile::SpanGroup& group : content.spans) content.slow_spans.push_back(explain_slow(profile, group));
  if (content.spans.empty()) content.spans = span_groups(profile);
  content.slowest_limit = options.limit ? content.limit : kSlowestShown;

  if (!options.markers) return;
  content.markers = markers_named(profile, options.marker_name, "--markers");
  check_listed_size(content);
}

}  // namespace

void run_report(const ReportOptions& options) {
  const profile::Recording recording = open_profile(options.input);
  const profile::Profile profile = select(recording, options.selection, recording.default_metric);

  ReportContent content{.profile = profile, .limit = row_limit(options), .functions = function_costs(profile)};
  if (recording.is_trace()) {
    content.call_counts.resize(profile.functions().size());
    for (const FunctionCost& cost : function_costs(profile.by(*recording.find_metric(profile::kCalls.name)))) {
      content.call_counts[cost.function] = cost.self;
    }
  }
  if (options.order == ReportOptions::Order::kTotal) sort_by_total(content.functions);
  if (options.tree) content.tree = tree_rows(profile, options.min_percent / 100);
  if (options.callers) content.calls = find_matches(content, "--callers", *options.callers, profile::calls_of);
  if (options.lines) content.lines = find_matches(content, "--lines", *options.lines, profile::line_costs);
  add_annotations(options, content);

  print_result(options.json ? report_json(content) : report_text(content, options.source_dirs, Style::of(stdout)));
  print_caveats(profile);
  if (options.callers || options.lines || options.group_by) return;
  if (const auto hint = missing_names_hint(profile, options.input.path)) say(*hint);
}

}  // namespace strobo::cli
