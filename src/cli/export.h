#pragma once

#include <string>

#include "cli/reading.h"
#include "export/export.h"

namespace strobo::cli {

struct ExportOptions {
  Input input;
  Selection selection;
  std::string format;  // If empty, the output's extension says.
  std::string output = "-";
  exports::Options details{.with_source = true};
};

void run_export(const ExportOptions& options);

}  // namespace strobo::cli
