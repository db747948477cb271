// Sentences about what makes a recording less than the whole truth.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "profile/profile.h"
#include "profile/statistics.h"

namespace strobo::cli {

// A cut or damaged file.
std::vector<std::string> file_caveats(const profile::Recording& recording);

// A rate that fell well short of the one asked, and why.
std::optional<std::string> rate_caveat(const profile::Statistics& statistics);

// Those two, the recorder's first notices, and many dropped samples or cut stacks.
std::vector<std::string> caveats_of(const profile::Recording& recording, const profile::Statistics& statistics);

// If much of the profile's self time is in modules without symbols: which they are, and what to do.
std::optional<std::string> missing_names_hint(const profile::Profile& profile, const std::string& path);

// "stripped", "not found" or "changed on disk".
std::string_view why_unnamed(const profile::Binary& binary);

// Its path, why it has no names, and its build id.
std::string describe_unnamed(const profile::Binary& binary);

}  // namespace strobo::cli
