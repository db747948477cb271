// Functions for tests to generate, with Windows' calling convention. x86_64/machine_code.h says what each does.
#pragma once

#include <string_view>

namespace machine_code {

using namespace std::string_view_literals;

constexpr auto kLoopUntilSet = "\x80\x39\x00\x74\xfb\xc3"sv;  // cmpb $0, (%rcx); je back; ret

// A callee may use the 32 bytes above its return address, so the second has 40.
constexpr auto kWithFramePointer = "\x55\x48\x89\xe5\x48\x83\xec\x20\xff\xd1\xc9\xc3"sv;
constexpr auto kWithFixedFrame = "\x48\x83\xec\x28\xff\xd1\x48\x83\xc4\x28\xc3"sv;
constexpr unsigned kFixedFrameSize = 40, kFirstInFrame = 4, kLastInFrame = 6;
constexpr auto kTables =
    "\x10\0\0\0\0\0\0\0\x01\0\x01\x78\x10\x0c\x07\x08\x90\x01\0\0"
    "\x1c\0\0\0\x18\0\0\0\0\0\0\0\0\0\0\0\x0b\0\0\0\0\0\0\0\x44\x0e\x30\x46\x0e\x08\0\0"sv;

}  // namespace machine_code
