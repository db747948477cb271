#pragma once

#include <string>

#include "cli/reading.h"

namespace strobo::cli {

struct SymbolizeOptions {
  Input input;
  std::string output;  // Empty for the recording itself.
};

void run_symbolize(const SymbolizeOptions& options);

}  // namespace strobo::cli
