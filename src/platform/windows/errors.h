// The library's error numbers: those of the C library as they are, and Windows' negated.
#pragma once

#include "platform/windows/system.h"

namespace strobo::platform {

inline int last_error() { return -static_cast<int>(GetLastError()); }
inline int error_unless(BOOL succeeded) { return succeeded != 0 ? 0 : last_error(); }

}  // namespace strobo::platform
