// This process's environment, for code outside the profiled process.
#pragma once

#include <cstdlib>
#include <string>
#include <string_view>

namespace strobo::platform {

// Empty if it is not set.
inline std::string variable(std::string_view name) {
  const char* value = getenv(std::string(name).c_str());
  return value != nullptr ? value : "";
}

inline void set_variable(std::string_view name, const std::string& value) {
  setenv(std::string(name).c_str(), value.c_str(), 1);
}

}  // namespace strobo::platform
