// What the cases need of the processor, on arm64. x86_64/machine.h says what each is for.
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <ucontext.h>

enum { kSmallestSignalStack = 5120, kSmallThreadStack = 128 << 10 };

// stp x29, x30, [sp, #-16]!; mov x29, x1; blr x0; ldp x29, x30, [sp], #16; ret
#define CODE_THAT_CALLS                                        \
  {0xfd, 0x7b, 0xbf, 0xa9, 0xfd, 0x03, 0x01, 0xaa, 0x00, 0x00, \
   0x3f, 0xd6, 0xfd, 0x7b, 0xc1, 0xa8, 0xc0, 0x03, 0x5f, 0xd6}

static inline long direct_call(long number, long a, long b, long c, long d) {
  register long x8 __asm__("x8") = number;
  register long x0 __asm__("x0") = a;
  register long x1 __asm__("x1") = b;
  register long x2 __asm__("x2") = c;
  register long x3 __asm__("x3") = d;
  __asm__ volatile("svc #0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3) : "memory");
  return x0;
}

// The registers are the same just before the call. Only one that has been made can have slept.
static inline bool is_wound_back(const ucontext_t* context, long number, bool has_slept) {
  const mcontext_t* saved = &context->uc_mcontext;
  return has_slept && (long)saved->regs[8] == number && *(const uint32_t*)saved->pc == 0xd4000001;
}

static inline void hit_breakpoint(void) { __asm__ volatile("brk #0"); }
static inline void step_over_breakpoint(ucontext_t* context) { context->uc_mcontext.pc += 4; }

static inline int run_illegal_instruction(double* kept) {
  register long result __asm__("x0") = 0;
  __asm__ volatile("udf #0" : "+r"(result), "+w"(*kept));
  return (int)result;
}

static inline uintptr_t skip_illegal_instruction(ucontext_t* context, int result) {
  context->uc_mcontext.regs[0] = result;
  return (context->uc_mcontext.pc += 4) - 4;
}
