// What STROBO_* variables ask for when the library is loaded: a profiler that is saved at exit, and the control.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace strobo::library {

// Only the first call does anything. A variable that is wrong gets one line on the standard error, and no profiler.
void start_from_environment();

// The part of that for STROBO_CONTROL.
void listen_from_environment();

// As the command line takes them: "100us", "0.5ms", "2 s"; "512k", "32MB".
std::optional<int64_t> parse_duration(std::string_view text);
std::optional<int64_t> parse_size(std::string_view text);

}  // namespace strobo::library
