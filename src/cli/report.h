#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/reading.h"

namespace strobo::cli {

struct ReportOptions {
  enum class Order : uint8_t { kSelf, kTotal };

  Input input;
  Selection selection;
  bool tree = false;
  std::optional<std::string> callers;
  std::optional<std::string> lines;
  std::optional<std::string> group_by;
  std::optional<std::string> spans;
  bool frames = false;
  bool markers = false;
  std::optional<std::string> marker_name;
  std::vector<std::string> source_dirs;
  Order order = Order::kSelf;
  std::optional<size_t> limit;  // Rows in each table; 0 for all.
  double min_percent = 0.5;     // Of a branch in the tree.
  bool json = false;
};

void run_report(const ReportOptions& options);

}  // namespace strobo::cli
