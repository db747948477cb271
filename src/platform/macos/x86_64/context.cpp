// SIGNAL-SAFE.
#include "platform/macos/context.h"

#include <mach/mach.h>

#include <algorithm>

#include "platform/hosting.h"
#include "platform/macos/macho.h"

namespace strobo::platform {

std::string_view platform_name() { return "macos-x86_64"; }
std::optional<SystemCall> call_in(const CodeBefore& code) { return x86_64_call_in(code); }
uint32_t macho_processor() { return MachoImage::kAmd64; }

bool ThreadHandle::read_registers(std::span<uint64_t> values) const {
  x86_thread_state64_t state{};
  mach_msg_type_number_t size = x86_THREAD_STATE64_COUNT;
  const kern_return_t result = thread_get_state(static_cast<thread_act_t>(handle_), x86_THREAD_STATE64,
                                                reinterpret_cast<thread_state_t>(&state), &size);
  std::ranges::copy(std::array{state.__rax, state.__rdx, state.__rcx, state.__rbx, state.__rsi, state.__rdi,
                               state.__rbp, state.__rsp, state.__r8, state.__r9, state.__r10, state.__r11, state.__r12,
                               state.__r13, state.__r14, state.__r15, state.__rip},
                    values.begin());
  return result == KERN_SUCCESS;
}

}  // namespace strobo::platform

// Both keep a frame pointer, since compact unwind describes that exactly.
asm(R"(
  .text
  .globl _strobo_read_own_registers
  .private_extern _strobo_read_own_registers
_strobo_read_own_registers:
  .cfi_startproc
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  mov %rbx, 24(%rdi)
  mov (%rbp), %rax
  mov %rax, 48(%rdi)
  lea 16(%rbp), %rax
  mov %rax, 56(%rdi)
  mov %r12, 96(%rdi)
  mov %r13, 104(%rdi)
  mov %r14, 112(%rdi)
  mov %r15, 120(%rdi)
  mov 8(%rbp), %rax
  mov %rax, 128(%rdi)
  mov $0x1f0c8, %eax
  pop %rbp
  ret
  .cfi_endproc

  .globl _strobo_call_on_stack
  .private_extern _strobo_call_on_stack
_strobo_call_on_stack:
  .cfi_startproc
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  mov %rdx, %rsp
  call *%rsi
  mov %rbp, %rsp
  pop %rbp
  ret
  .cfi_endproc
)");
