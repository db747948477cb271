// What the kernel and the C library put on a thread's stacks, on x86-64. SIGNAL-SAFE.
#pragma once

#include <ucontext.h>

#include <cstddef>
#include <cstdint>

#include "agent/linux/actions.h"

namespace strobo::agent {

constexpr uint64_t kRedZone = 128;             // Below the stack pointer, which a signal's frame leaves alone.
constexpr size_t kSmallestSignalStack = 2048;  // That sigaltstack takes.

// Thread-local data lies below a thread's control block.
constexpr size_t thread_data_above_control_block() { return 0; }

inline uint64_t stack_pointer(const ucontext_t& context) { return context.uc_mcontext.gregs[REG_RSP]; }
inline int64_t call_result(const ucontext_t& context) { return context.uc_mcontext.gregs[REG_RAX]; }

// Whether a system call has just returned. Only for a thread that is in the C library.
inline bool is_leaving_call(const ucontext_t& context) {
  return context.uc_mcontext.gregs[REG_RCX] == context.uc_mcontext.gregs[REG_RIP];
}

// How a handler was called.
struct HandlerEntry {
  void* returns_to;
};
__attribute__((always_inline)) inline HandlerEntry handler_entry() { return {__builtin_return_address(0)}; }

// The kernel's frame for a signal begins with the handler's return address, just below the context.
inline uint64_t frame_of(const ucontext_t* context) { return reinterpret_cast<uint64_t>(context) - sizeof(void*); }

// A sanitizer, or a program that chains handlers, may call ours as a plain function.
inline bool is_kernel_frame(const siginfo_t* /*info*/, const ucontext_t* context, HandlerEntry entry) {
  return *reinterpret_cast<void**>(frame_of(context)) == entry.returns_to;
}

// Mends what points into the frame, once it has been copied to where `context` is.
inline void follow_move(ucontext_t& context, HandlerEntry& /*entry*/, int64_t distance) {
  auto& vectors = context.uc_mcontext.fpregs;
  if (vectors != nullptr) vectors = reinterpret_cast<fpregset_t>(reinterpret_cast<uint64_t>(vectors) + distance);
}

// Runs `function` with the other arguments as the kernel runs a handler, so that it returns into the frame.
[[noreturn]] inline void enter_frame(HandlerEntry /*entry*/,
                                     void (*function)(int, siginfo_t*, ucontext_t*, Handler, SignalMask), int number,
                                     siginfo_t* info, ucontext_t* context, Handler handler, SignalMask mask) {
  register SignalMask fifth asm("r8") = mask;
  asm volatile("lea -8(%%rdx), %%rsp\n jmp *%%rax"
               :
               : "a"(function), "D"(number), "S"(info), "d"(context), "c"(handler), "r"(fifth)
               : "memory");
  __builtin_unreachable();
}

}  // namespace strobo::agent
