// `strobo ps`.
#pragma once

#include <optional>
#include <string>

#include "cli/json.h"
#include "remote/programs.h"

namespace strobo::cli {

struct PsOptions {
  std::optional<std::string> folder;
  bool json = false;
};

void write_program(JsonWriter& json, const remote::Program& program);

void run_ps(const PsOptions& options);

}  // namespace strobo::cli
