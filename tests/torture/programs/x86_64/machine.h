// What the cases need of the processor, on x86-64.
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <ucontext.h>

enum { kSmallestSignalStack = 2048, kSmallThreadStack = 64 << 10 };

// Calls its first argument with its second in the frame pointer: push %rbp; mov %rsi,%rbp; call *%rdi; pop %rbp; ret
#define CODE_THAT_CALLS {0x55, 0x48, 0x89, 0xf5, 0xff, 0xd7, 0x5d, 0xc3}

// The instruction before the call changes rcx, so a signal that comes just before it does not look like one within it.
static inline long direct_call(long number, long a, long b, long c, long d) {
  register long fourth __asm__("r10") = d;
  __asm__ volatile("xor %%ecx, %%ecx; syscall"
                   : "+a"(number)
                   : "D"(a), "S"(b), "d"(c), "r"(fourth)
                   : "rcx", "r11", "memory");
  return number;
}

// For a handler: whether the kernel has wound the thread back to the start of this call, made by direct_call.
static inline bool is_wound_back(const ucontext_t* context, long number, bool has_slept) {
  const greg_t* registers = context->uc_mcontext.gregs;
  return registers[REG_RCX] == registers[REG_RIP] + 2 && registers[REG_RAX] == number;
}

static inline void hit_breakpoint(void) { __asm__ volatile("int3"); }
static inline void step_over_breakpoint(ucontext_t* context) {}

// Raises SIGILL with `kept` in a vector register, and returns what skip_illegal_instruction was given.
static inline int run_illegal_instruction(double* kept) {
  int result = 0;
  __asm__ volatile("ud2" : "+a"(result), "+x"(*kept));
  return result;
}

// Returns the instruction's address.
static inline uintptr_t skip_illegal_instruction(ucontext_t* context, int result) {
  context->uc_mcontext.gregs[REG_RAX] = result;
  return (context->uc_mcontext.gregs[REG_RIP] += 2) - 2;
}
