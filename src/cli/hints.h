#pragma once

#include <optional>
#include <string>

#include "profile/profile.h"

namespace strobo::cli {

// If much of the profile's self time is in modules without symbols: which they are, and what to do.
std::optional<std::string> missing_names_hint(const profile::Profile& profile, const std::string& path);

}  // namespace strobo::cli
