// What Linux and its C library make depend on the processor, on x86-64. SIGNAL-SAFE.
#pragma once

#include <elf.h>
#include <linux/audit.h>
#include <sys/syscall.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace strobo::platform {

constexpr std::string_view kPlatformName = "linux-x86_64";
constexpr std::string_view kOurLoader = "/ld-linux-x86-64.so.2";
constexpr std::string_view kIsForeign = "is not an x86-64 program that uses glibc";
constexpr std::string_view kVdsoGetTime = "__vdso_clock_gettime";
constexpr uint16_t kElfMachine = EM_X86_64;
constexpr uint32_t kSeccompArchitecture = AUDIT_ARCH_X86_64;

// Whether a relocation fills a word with a symbol's address.
constexpr bool binds_a_word(uint32_t type) {
  return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_X86_64_64;
}

// The kernel's; kPageSize is the least that it can be.
constexpr size_t page_size() { return 4096; }

// Whether the kernel leaves pages free between the loader's segments. The vDSO and generated code then land there.
constexpr bool kLoaderHasGaps = false;

// Those of a system call, by their DWARF numbers.
constexpr std::array<unsigned, 6> kArgumentRegisters = {5, 4, 1, 10, 8, 9};

// The calls that Strobo makes on this processor besides those of own_syscalls.h.
constexpr std::array<int, 0> kProcessorSyscalls{};

// Calls that wait and that newer processors have dropped.
#define STROBO_OLDER_SYSCALLS(F) \
  F(open)                        \
  F(stat)                        \
  F(lstat)                       \
  F(poll)                        \
  F(access)                      \
  F(select)                      \
  F(dup2)                        \
  F(pause)                       \
  F(fork)                        \
  F(vfork) F(rename) F(mkdir) F(rmdir) F(creat) F(link) F(unlink) F(symlink) F(readlink) F(chmod) F(chown) F(epoll_wait)

inline long raw_syscall(long number, long a = 0, long b = 0, long c = 0, long d = 0, long e = 0, long f = 0) {
  register long r10 asm("r10") = d;
  register long r8 asm("r8") = e;
  register long r9 asm("r9") = f;
  asm volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9) : "rcx", "r11", "memory");
  return number;
}

}  // namespace strobo::platform
