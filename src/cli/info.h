#pragma once

#include "cli/reading.h"

namespace strobo::cli {

struct InfoOptions {
  Input input;
  bool json = false;
};

void run_info(const InfoOptions& options);

}  // namespace strobo::cli
