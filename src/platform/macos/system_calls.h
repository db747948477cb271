// Tells a system call by the stub in libsystem_kernel that makes it. SIGNAL-SAFE.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "platform/suspension.h"

namespace strobo::platform {

// The bytes before the place where a thread has stopped.
using CodeBefore = std::array<uint8_t, 10>;

std::optional<SystemCall> arm64_call_in(const CodeBefore& code);
std::optional<SystemCall> x86_64_call_in(const CodeBefore& code);

}  // namespace strobo::platform
