#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/reading.h"

namespace strobo::cli {

struct DiffOptions {
  enum class Order : uint8_t { kSelf, kTotal };

  std::vector<std::string> pair;  // The two sides, unless the next two are given.
  std::vector<std::string> before;
  std::vector<std::string> after;
  std::vector<std::string> symbol_dirs;
  Selection selection;
  Order order = Order::kSelf;
  bool all = false;  // Also the functions that did not change.
  std::optional<size_t> limit;
  std::optional<double> fail_above;  // In percent.
  bool json = false;
  std::string page;
};

// Returns the exit status.
int run_diff(const DiffOptions& options);

}  // namespace strobo::cli
