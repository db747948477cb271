// SIGNAL-SAFE.
#include "agent/linux/spare_stack.h"

#include "agent/linux/agent.h"

extern "C" void strobo_call_on_stack(void* argument, void (*function)(void*), uint64_t top);
asm(R"(
  .pushsection .text.strobo_call_on_stack, "ax", @progbits
  .globl strobo_call_on_stack
  .hidden strobo_call_on_stack
  .type strobo_call_on_stack, @function
strobo_call_on_stack:
  .cfi_startproc
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  mov %rdx, %rsp
  call *%rsi
  leave
  .cfi_def_cfa %rsp, 8
  ret
  .cfi_endproc
  .size strobo_call_on_stack, . - strobo_call_on_stack
  .popsection
)");

namespace strobo::agent {

// The interrupt stack is free while signals are blocked, also in a vforked child, whose parent's thread is waiting.
void call_with_room(void (*function)(void*), void* argument) {
  constexpr uint64_t kPlenty = 16 << 10;
  const auto here = reinterpret_cast<uint64_t>(__builtin_frame_address(0));
  const platform::StackBounds spare = this_thread.interrupt_stack;
  const bool has_room = this_thread.stack.contains(here) && this_thread.stack.contains(here - kPlenty);
  if (has_room || spare.low == 0 || spare.contains(here) || is_sandboxed()) return function(argument);
  const platform::BlockAllSignals blocked;
  strobo_call_on_stack(argument, function, spare.high);
}

}  // namespace strobo::agent
