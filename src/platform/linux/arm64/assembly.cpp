// The functions that hosting.h, helper_thread.cpp and threads.cpp declare. Each begins with `bti c`, for a linker that
// reaches it through a register. SIGNAL-SAFE.

asm(R"(
  .pushsection .text.strobo_read_own_registers, "ax", %progbits
  .balign 4
  .globl strobo_read_own_registers
  .hidden strobo_read_own_registers
  .type strobo_read_own_registers, %function
strobo_read_own_registers:
  .cfi_startproc
  hint 34
  stp x19, x20, [x0, 19*8]
  stp x21, x22, [x0, 21*8]
  stp x23, x24, [x0, 23*8]
  stp x25, x26, [x0, 25*8]
  stp x27, x28, [x0, 27*8]
  stp x29, x30, [x0, 29*8]
  mov x1, sp
  stp x1, x30, [x0, 31*8]
  mov x0, 0x1fff80000
  ret
  .cfi_endproc
  .size strobo_read_own_registers, . - strobo_read_own_registers
  .popsection
)");

// The kernel takes the thread pointer before the word to clear.
asm(R"(
  .pushsection .text.strobo_clone, "ax", %progbits
  .balign 4
  .globl strobo_clone
  .hidden strobo_clone
  .type strobo_clone, %function
strobo_clone:
  .cfi_startproc
  hint 34
  mov x7, x3
  mov x3, x4
  mov x4, x7
  mov x8, 220
  svc 0
  cbz x0, 1f
  ret
1:
  .cfi_undefined x30
  mov x29, xzr
  mov x0, x5
  blr x6
  mov x0, xzr
  mov x8, 93
  svc 0
  .cfi_endproc
  .size strobo_clone, . - strobo_clone
  .popsection
)");

asm(R"(
  .pushsection .text.strobo_call_on_stack, "ax", %progbits
  .balign 4
  .globl strobo_call_on_stack
  .hidden strobo_call_on_stack
  .type strobo_call_on_stack, %function
strobo_call_on_stack:
  .cfi_startproc
  hint 34
  stp x29, x30, [sp, -16]!
  .cfi_def_cfa_offset 16
  .cfi_offset x29, -16
  .cfi_offset x30, -8
  mov x29, sp
  .cfi_def_cfa_register x29
  mov sp, x2
  blr x1
  mov sp, x29
  .cfi_def_cfa_register sp
  ldp x29, x30, [sp], 16
  .cfi_def_cfa_offset 0
  .cfi_restore x29
  .cfi_restore x30
  ret
  .cfi_endproc
  .size strobo_call_on_stack, . - strobo_call_on_stack
  .popsection
)");
