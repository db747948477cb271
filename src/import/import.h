// Reads a recording, or another tool's profile as if it were one. The content decides which, and never the name.
// Every failure throws std::runtime_error.
#pragma once

#include <string>
#include <string_view>

#include "profile/recording.h"

namespace strobo::imports {

// A Strobo recording, a pprof profile or folded stacks, gzipped or not.
profile::Recording parse_any(std::string_view bytes);

// The same from a file or a pipe. Errors name it.
profile::Recording read_any(const std::string& path);

}  // namespace strobo::imports
