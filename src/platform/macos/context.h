// What each processor's context.cpp defines, besides what other headers declare. SIGNAL-SAFE.
#pragma once

#include <cstdint>

#include "platform/macos/system_calls.h"

namespace strobo::platform {

uint32_t macho_processor();
std::optional<SystemCall> call_in(const CodeBefore& code);

extern "C" void strobo_call_on_stack(void* argument, void (*function)(void*), uint64_t top);

}  // namespace strobo::platform
