#pragma once

#include <cstdint>
#include <string>

#include "cli/reading.h"

namespace strobo::cli {

struct ExportOptions {
  enum class Format : uint8_t { kFolded, kPprof };

  Input input;
  Selection selection;
  Format format = Format::kFolded;
  std::string output = "-";
};

void run_export(const ExportOptions& options);

}  // namespace strobo::cli
