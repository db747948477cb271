#pragma once

#include "cli/export.h"

namespace strobo::cli {

struct ViewOptions {
  Input input;
  Selection selection;
  exports::Options details{.with_source = true};
  std::string output;  // If empty, a file in the user's cache.
  bool no_open = false;
};

void run_view(const ViewOptions& options);

}  // namespace strobo::cli
