// What Linux and its C library make depend on the processor, on arm64. x86_64/abi.h says what each is for.
// SIGNAL-SAFE.
#pragma once

#include <elf.h>
#include <linux/audit.h>
#include <sys/auxv.h>
#include <sys/syscall.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace strobo::platform {

constexpr std::string_view kPlatformName = "linux-arm64";
constexpr std::string_view kOurLoader = "/ld-linux-aarch64.so.1";
constexpr std::string_view kIsForeign = "is not an arm64 program that uses glibc";
constexpr std::string_view kVdsoGetTime = "__kernel_clock_gettime";
constexpr uint16_t kElfMachine = EM_AARCH64;
constexpr uint32_t kSeccompArchitecture = AUDIT_ARCH_AARCH64;

constexpr bool binds_a_word(uint32_t type) {
  return type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT || type == R_AARCH64_ABS64;
}

// 4, 16 or 64 KiB. The kernel always passes it, so errno is left alone.
inline size_t page_size() { return getauxval(AT_PAGESZ); }

constexpr bool kLoaderHasGaps = true;

constexpr std::array<unsigned, 6> kArgumentRegisters = {0, 1, 2, 3, 4, 5};

constexpr std::array<int, 2> kProcessorSyscalls{SYS_ppoll, SYS_waitid};

#define STROBO_OLDER_SYSCALLS(F)

constexpr uint32_t kSystemCallInstruction = 0xd4000001;  // svc #0

inline long raw_syscall(long number, long a = 0, long b = 0, long c = 0, long d = 0, long e = 0, long f = 0) {
  register long x8 asm("x8") = number;
  register long x0 asm("x0") = a;
  register long x1 asm("x1") = b;
  register long x2 asm("x2") = c;
  register long x3 asm("x3") = d;
  register long x4 asm("x4") = e;
  register long x5 asm("x5") = f;
  asm volatile("svc #0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5) : "memory");
  return x0;
}

}  // namespace strobo::platform
