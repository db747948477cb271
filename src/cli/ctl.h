// `strobo ctl`.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/reading.h"
#include "cli/sampling.h"

namespace strobo::cli {

struct CtlOptions {
  enum class Action : uint8_t { kFeatures, kStatus, kStart, kStop, kPause, kResume, kSave };

  Target target;
  Action action = Action::kStatus;
  Sampling sampling;
  uint64_t buffer_size = 0;
  uint64_t last_ns = 0;
  std::string output = kDefaultRecording;
  std::vector<std::string> symbol_dirs;
  bool json = false;
};

void run_ctl(const CtlOptions& options);

}  // namespace strobo::cli
