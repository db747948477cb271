// The functions that hosting.h, helper_thread.cpp and threads.cpp declare. SIGNAL-SAFE.

asm(R"(
  .pushsection .text.strobo_read_own_registers, "ax", @progbits
  .globl strobo_read_own_registers
  .hidden strobo_read_own_registers
  .type strobo_read_own_registers, @function
strobo_read_own_registers:
  .cfi_startproc
  mov %rbx, 3*8(%rdi)
  mov %rbp, 6*8(%rdi)
  lea 8(%rsp), %rax
  mov %rax, 7*8(%rdi)
  mov %r12, 12*8(%rdi)
  mov %r13, 13*8(%rdi)
  mov %r14, 14*8(%rdi)
  mov %r15, 15*8(%rdi)
  mov (%rsp), %rax
  mov %rax, 16*8(%rdi)
  mov $0x1f0c8, %eax
  ret
  .cfi_endproc
  .size strobo_read_own_registers, . - strobo_read_own_registers
  .popsection
)");

asm(R"(
  .pushsection .text.strobo_clone, "ax", @progbits
  .globl strobo_clone
  .hidden strobo_clone
  .type strobo_clone, @function
strobo_clone:
  .cfi_startproc
  mov 8(%rsp), %rax
  mov %rax, -8(%rsi)
  mov %rcx, %r10
  mov $56, %eax
  syscall
  test %rax, %rax
  jz 1f
  ret
1:
  .cfi_undefined %rip
  xor %ebp, %ebp
  mov %r9, %rdi
  mov -8(%rsp), %rax
  call *%rax
  xor %edi, %edi
  mov $60, %eax
  syscall
  .cfi_endproc
  .size strobo_clone, . - strobo_clone
  .popsection
)");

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
