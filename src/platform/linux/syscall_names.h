// The names of the system calls in which a thread can wait. SIGNAL-SAFE.
#pragma once

#include <string_view>

namespace strobo::platform {

// Empty for any other number.
std::string_view syscall_name(long number);

}  // namespace strobo::platform
