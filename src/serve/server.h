// `strobo serve`: the control page, and the routes that collectors scrape.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "remote/programs.h"

namespace strobo::serve {

struct Address {
  std::string host = "127.0.0.1";
  int port = 6070;  // 0 for any that is free.

  bool is_loopback() const;
};

struct Options {
  Address address;
  std::optional<std::string> token;  // Otherwise one is made up.
  remote::Folders folders;
  std::optional<std::string> program;  // The only one that is served.
  std::vector<std::string> symbol_dirs;
};

// Returns when the user ends it. Throws std::runtime_error if it cannot listen.
void serve(const Options& options,
           const std::function<void(const std::string& origin, const std::string& token)>& on_ready);

}  // namespace strobo::serve
