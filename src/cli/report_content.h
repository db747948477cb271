// What a report says, before it is laid out as text or JSON.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/terminal.h"
#include "profile/tables.h"

namespace strobo::cli {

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
  std::optional<std::vector<profile::TreeRow>> tree;
  std::vector<Match<profile::Calls>> calls;
  std::vector<Match<std::vector<profile::LineCost>>> lines;

  template <typename Item>
  std::span<const Item> top(const std::vector<Item>& items) const {
    return std::span(items).first(std::min(items.size(), limit));
  }
};

std::string report_text(const ReportContent& content, const std::vector<std::string>& source_dirs, const Style& style);
std::string report_json(const ReportContent& content);

}  // namespace strobo::cli
