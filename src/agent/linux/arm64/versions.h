// The functions of versions.map.
#pragma once

#include <array>

#include "agent/linux/next_definition.h"

namespace strobo::agent {

constexpr const char* kFirstVersion = "GLIBC_2.17";
constexpr const char* kFxstatatVersion = kFirstVersion;
constexpr auto kRenewedFunctions = std::to_array<Renewed>({{"pthread_kill", "GLIBC_2.34"}});

}  // namespace strobo::agent
