// `strobo run`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/sampling.h"

namespace strobo::cli {

struct RunOptions {
  std::vector<std::string> command;
  std::optional<std::string> folder;
  std::optional<uint64_t> ring_size;
  Sampling sampling;
  std::optional<std::vector<std::string>> runtimes{std::in_place};  // Nothing stands for the command's own.
};

// This process becomes the command.
[[noreturn]] void run_run(const RunOptions& options);

}  // namespace strobo::cli
