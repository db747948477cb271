// Sentences about what makes a recording less than the whole truth.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "profile/profile.h"
#include "profile/statistics.h"

namespace strobo::profile {

// A file that is cut, damaged or without an end.
std::vector<std::string> file_caveats(const Recording& recording);

// A rate that fell well short of the one asked, and why.
std::optional<std::string> rate_caveat(const Statistics& statistics);

// Those two, the recorder's first notices, and what else was dropped, cut or let go.
std::vector<std::string> caveats_of(const Recording& recording, const Statistics& statistics);

// If the recording keeps no paths and so lacks names: what to do.
std::optional<std::string> privacy_hint(const Recording& recording, const Statistics& statistics);

// All that the reader of a profile should know before believing it.
std::vector<std::string> caveats_of(const Profile& profile);

}  // namespace strobo::profile
