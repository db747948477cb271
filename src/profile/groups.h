// A profile summed by what its samples say of the program: a state, or a tag's value.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "profile/profile.h"

namespace strobo::profile {

struct Group {
  std::string_view name;
  uint64_t weight = 0;
};

// By falling weight. Empty if the program published no state.
std::vector<Group> state_groups(const Profile& profile);

// By the value of the tag with this key, "[none]" where there is none. Where no tag has it, the key may be "state",
// "thread" or "process"; any other throws std::runtime_error.
std::vector<Group> groups_by(const Profile& profile, std::string_view key);

}  // namespace strobo::profile
