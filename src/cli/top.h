// `strobo top`.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/sampling.h"

namespace strobo::cli {

struct TopOptions {
  Target target;
  Sampling sampling;
  int64_t window_ns = 5 * platform::kSecond;
  uint64_t count = UINT64_MAX;
  std::vector<std::string> symbol_dirs;
};

void run_top(const TopOptions& options);

}  // namespace strobo::cli
