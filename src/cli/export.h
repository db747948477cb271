#pragma once

#include <string>

#include "cli/reading.h"

namespace strobo::cli {

struct ExportOptions {
  Input input;
  Selection selection;
  std::string format;
  std::string output = "-";
};

void run_export(const ExportOptions& options);

}  // namespace strobo::cli
