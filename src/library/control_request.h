// A caller's request, in the library's terms.
#pragma once

#include <algorithm>

#include "format/control.h"
#include "library/profiler.h"

namespace strobo::library {

inline int64_t bounded(uint64_t number) { return static_cast<int64_t>(std::min<uint64_t>(number, INT64_MAX)); }

// For kStart and kStream.
strobo_status read_start(const format::control::Request& request, Options& options, Profiler::Run& run, Error error);

}  // namespace strobo::library
