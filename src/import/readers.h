#pragma once

#include <limits>
#include <stdexcept>
#include <string>
#include <string_view>

#include "profile/limits.h"
#include "profile/recording.h"

namespace strobo::imports {

// These fill in a recording that has no metrics and no times.
void read_folded(std::string_view text, profile::Recording& recording);
void read_pprof(std::string_view bytes, profile::Recording& recording);

// For a file that fails before any of it has made sense.
inline std::runtime_error unknown_format(const std::string& cause = {}) {
  return std::runtime_error("not a Strobo recording, a pprof profile or folded stacks" +
                            (cause.empty() ? "" : ": " + cause));
}

// So that no sum of one metric can overflow.
inline profile::Budget sum_budget() { return {std::numeric_limits<int64_t>::max(), "its values add up to over 2^63"}; }

}  // namespace strobo::imports
