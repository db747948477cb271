// What this machine allows, as seen from outside the profiled process.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace strobo::platform {

struct Obstacle {
  std::string cause;   // A clause.
  std::string remedy;  // Whole sentences.
};

// Opens a user clock and keeps it, since the first on a quiet machine takes many milliseconds.
std::optional<Obstacle> warm_up_user_clocks();

struct Finding {
  std::string topic;
  std::string state;
  std::string remedy;  // Empty where all is well.
};

std::vector<Finding> examine_machine();

}  // namespace strobo::platform
