// `strobo record`.
#pragma once

#include <string>
#include <vector>

#include "cli/sampling.h"
#include "session/session.h"

namespace strobo::cli {

struct RecordOptions {
  session::Options session;
  Sampling sampling;
  Target target;
  std::vector<std::string> symbol_dirs;
  bool no_status = false;
};

// With a command, it ends this process as the command ended. Otherwise it returns the exit status.
int run_record(const RecordOptions& options);

}  // namespace strobo::cli
