// Sentences about what makes a recording less than the whole truth.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "profile/profile.h"
#include "profile/statistics.h"

namespace strobo::cli {

// A file that is cut, damaged or without an end.
std::vector<std::string> file_caveats(const profile::Recording& recording);

// A rate that fell well short of the one asked, and why.
std::optional<std::string> rate_caveat(const profile::Statistics& statistics);

// Those two, the recorder's first notices, and what else was dropped, cut or let go.
std::vector<std::string> caveats_of(const profile::Recording& recording, const profile::Statistics& statistics);

// If much of the profile's self time is in modules without symbols: which they are, and what to do.
std::optional<std::string> missing_names_hint(const profile::Profile& profile, const std::string& path);

// If the recording keeps no paths and so lacks names: what to do.
std::optional<std::string> privacy_hint(const profile::Recording& recording, const profile::Statistics& statistics);

}  // namespace strobo::cli
