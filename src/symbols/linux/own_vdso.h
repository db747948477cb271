#pragma once

#include <string_view>

namespace strobo::symbols {

// The image of the library that the kernel puts in every process, as this one has it; empty if it has none.
std::string_view own_vdso();

}  // namespace strobo::symbols
