// What can be assumed of a runtime that reports nothing. SIGNAL-SAFE, except recognise_runtimes.
#pragma once

#include <string_view>

namespace strobo::platform {

// With this option, HotSpot keeps frame pointers as V8 always does.
constexpr std::string_view kJavaFramePointers = "-XX:+PreserveFramePointer";

// Written by recognise_runtimes, before there is any reader.
inline constinit bool generated_code_keeps_frame_pointers = false;

// Once, before the first walk. The lists end in null. With no environment, it takes the C library's.
void recognise_runtimes(char* const* arguments, char* const* environment);

}  // namespace strobo::platform
