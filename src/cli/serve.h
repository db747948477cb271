// `strobo serve`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/sampling.h"
#include "serve/server.h"

namespace strobo::cli {

struct ServeOptions {
  Target target;
  serve::Address address;
  bool allow_remote = false;
  std::optional<std::string> token;
  std::vector<std::string> symbol_dirs;
};

// These throw std::runtime_error, naming the fix.
serve::Address parse_address(const std::string& text);  // "6070", ":6070", "0.0.0.0:6070", "[::1]:6070".
std::string read_token(const std::string& path);

void run_serve(const ServeOptions& options);

}  // namespace strobo::cli
