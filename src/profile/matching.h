// Makes the names of one function the same in two builds.
#pragma once

#include <string>
#include <string_view>

namespace strobo::profile {

// Without what a compiler adds to its own copies of a function, such as ".constprop.0", and without Rust's hash.
std::string_view without_build_marks(std::string_view name);

// Without the list of parameters at its end, and whatever qualifies that.
std::string_view without_parameters(std::string_view name);

}  // namespace strobo::profile
