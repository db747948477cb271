// What the commands wait for: a descriptor, or on Windows an object that is signalled.
#pragma once

#include <cstdint>

namespace strobo::platform {

using Handle = intptr_t;
constexpr Handle kNoHandle = -1;

}  // namespace strobo::platform
