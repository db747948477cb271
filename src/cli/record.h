// `strobo record`.
#pragma once

#include <string>
#include <vector>

#include "session/session.h"

namespace strobo::cli {

struct RecordOptions {
  session::Options session;
  double interval_ns = platform::kMillisecond;  // As asked, which may be out of range.
  std::vector<std::string> threads;
  std::vector<std::string> symbol_dirs;
  bool no_status = false;
};

// The values of --features and --runtimes. They throw std::runtime_error for a word that is not known.
uint64_t parse_features(const std::string& text);
std::optional<std::vector<std::string>> parse_runtimes(const std::string& text);

// It ends this process as the command ended.
void run_record(const RecordOptions& options);

}  // namespace strobo::cli
