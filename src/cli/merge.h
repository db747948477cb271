#pragma once

#include <string>
#include <vector>

namespace strobo::cli {

struct MergeOptions {
  std::vector<std::string> paths;
  std::vector<std::string> symbol_dirs;
  std::string output;
};

void run_merge(const MergeOptions& options);

}  // namespace strobo::cli
