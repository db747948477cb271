// Looks at a seccomp filter before the program installs it. SIGNAL-SAFE.
#pragma once

#include <cstdint>

namespace strobo::agent {

// Strobo stands aside if the filter would punish one of its calls, or refuse one that it needs. `filter` is the address
// of a sock_fprog.
void before_seccomp_filter(uint64_t filter);
void before_strict_seccomp();

}  // namespace strobo::agent
