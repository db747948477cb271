// The functions of versions.map.
#pragma once

#include <array>

#include "agent/linux/next_definition.h"

namespace strobo::agent {

constexpr const char* kFirstVersion = "GLIBC_2.2.5";
constexpr const char* kFxstatatVersion = "GLIBC_2.4";
constexpr auto kRenewedFunctions = std::to_array<Renewed>({{"posix_spawn", "GLIBC_2.15"},
                                                           {"posix_spawnp", "GLIBC_2.15"},
                                                           {"timer_create", "GLIBC_2.3.3"},
                                                           {"pthread_kill", "GLIBC_2.34"}});

}  // namespace strobo::agent
