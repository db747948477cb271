// What a report says, before it is laid out as text or JSON.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/terminal.h"
#include "profile/call_tree.h"
#include "profile/excess.h"
#include "profile/groups.h"
#include "profile/series.h"
#include "profile/tables.h"

namespace strobo::cli {

class JsonWriter;

// One of the functions that `--callers` or `--lines` matched.
template <typename Detail>
struct Match {
  profile::FunctionCost cost;
  Detail detail;
};

struct ReportContent {
  const profile::Profile& profile;
  size_t limit;  // Rows in each table.
  std::vector<profile::FunctionCost> functions;
  std::vector<uint64_t> call_counts;  // For a trace, by function.
  std::optional<std::vector<profile::TreeRow>> tree;
  std::vector<Match<profile::Calls>> calls;
  std::vector<Match<std::vector<profile::LineCost>>> lines;
  std::optional<std::string> group_key;
  std::optional<std::vector<profile::Group>> groups;
  std::vector<profile::SpanGroup> spans;       // All, or those that were asked for,
  std::vector<profile::SlowSpans> slow_spans;  // which each have an entry here.
  size_t slowest_limit = 0;
  std::optional<std::vector<uint32_t>> markers;

  // No section was asked for by name.
  bool is_overview() const {
    return !tree && calls.empty() && lines.empty() && !groups && slow_spans.empty() && !markers;
  }

  std::span<const uint32_t> slowest(const profile::SpanGroup& group) const {
    return std::span(group.instances).first(std::min(group.instances.size(), slowest_limit));
  }

  template <typename Item>
  std::span<const Item> top(const std::vector<Item>& items) const {
    return std::span(items).first(std::min(items.size(), limit));
  }
};

std::string report_text(const ReportContent& content, const std::vector<std::string>& source_dirs, const Style& style);
std::string report_json(const ReportContent& content);

// The parts of those two that come from the program's annotations.
std::string annotation_text(const ReportContent& content, const Style& style);
void write_annotations(const ReportContent& content, JsonWriter& json);

}  // namespace strobo::cli
