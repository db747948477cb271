// A profile in other tools' formats. Each function throws profile::LimitError, before writing anything, if the output
// would be unreasonably large.
#pragma once

#include <functional>
#include <string_view>

#include "profile/profile.h"

namespace strobo::exports {

// Takes the output, a piece at a time.
using Sink = std::function<void(std::string_view)>;

// Lines of "thread;root;...;leaf N", with time in microseconds.
void write_folded(const profile::Profile& profile, const Sink& sink);

// A gzipped pprof Profile that has all three metrics, with the profile's own as the default.
void write_pprof(const profile::Profile& profile, const Sink& sink);

}  // namespace strobo::exports
