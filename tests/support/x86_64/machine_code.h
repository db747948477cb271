// Functions for tests to generate, on x86-64 with System V's calling convention.
#pragma once

#include <string_view>

namespace machine_code {

using namespace std::string_view_literals;

constexpr int kElfMachine = 62;

constexpr auto kCountDown = "\xff\xcf\x75\xfc\xc3"sv;         // dec %edi; jnz back; ret
constexpr auto kLoopUntilSet = "\x80\x3f\x00\x74\xfb\xc3"sv;  // cmpb $0, (%rdi); je back; ret

// These call their argument. The first makes a frame with the frame pointer. The second spoils that, and has 24 bytes
// of frame below its return address while it is between these two offsets.
constexpr auto kWithFramePointer = "\x55\x48\x89\xe5\xff\xd7\x5d\xc3"sv;
constexpr auto kWithFixedFrame = "\x48\x83\xec\x18\xff\xd7\x48\x83\xc4\x18\xc3"sv;
constexpr unsigned kFixedFrameSize = 24, kFirstInFrame = 4, kLastInFrame = 6;
// A CIE, and an FDE for the second.
constexpr auto kTables =
    "\x10\0\0\0\0\0\0\0\x01\0\x01\x78\x10\x0c\x07\x08\x90\x01\0\0"
    "\x1c\0\0\0\x18\0\0\0\0\0\0\0\0\0\0\0\x0b\0\0\0\0\0\0\0\x44\x0e\x20\x46\x0e\x08\0\0"sv;

}  // namespace machine_code
