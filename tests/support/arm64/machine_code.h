// Functions for tests to generate, on arm64. x86_64/machine_code.h says what each does.
#pragma once

#include <string_view>

namespace machine_code {

using namespace std::string_view_literals;

constexpr int kElfMachine = 183;

constexpr auto kCountDown = "\x00\x04\x00\x71\xe1\xff\xff\x54\xc0\x03\x5f\xd6"sv;  // subs w0, w0, #1; b.ne back; ret
constexpr auto kLoopUntilSet =
    "\x01\x00\x40\x39\xe1\xff\xff\x34\xc0\x03\x5f\xd6"sv;  // ldrb w1, [x0]; cbz w1, back; ret

// stp x29, x30, [sp, #-16]!; mov x29, sp; blr x0; ldp x29, x30, [sp], #16; ret
constexpr auto kWithFramePointer = "\xfd\x7b\xbf\xa9\xfd\x03\x00\x91\x00\x00\x3f\xd6\xfd\x7b\xc1\xa8\xc0\x03\x5f\xd6"sv;
// sub sp, sp, #32; str x30, [sp, #24]; blr x0; ldr x30, [sp, #24]; add sp, sp, #32; ret
constexpr auto kWithFixedFrame =
    "\xff\x83\x00\xd1\xfe\x0f\x00\xf9\x00\x00\x3f\xd6\xfe\x0f\x40\xf9\xff\x83\x00\x91\xc0\x03\x5f\xd6"sv;
constexpr unsigned kFixedFrameSize = 24, kFirstInFrame = 8, kLastInFrame = 16;
constexpr auto kTables =
    "\x10\0\0\0\0\0\0\0\x01\0\x01\x78\x1e\x0c\x1f\0\0\0\0\0"
    "\x20\0\0\0\x18\0\0\0\0\0\0\0\0\0\0\0\x18\0\0\0\0\0\0\0\x44\x0e\x20\x44\x9e\x01\x48\xde\x44\x0e\0\0"sv;

}  // namespace machine_code
