// Functions whose unwind tables are missing or wrong: void NAME(uint64_t count, uintptr_t filler).

.macro begin name
  .globl \name
  .type \name, @function
\name:
.endm

.macro count_down
1:
  dec %rdi
  jnz 1b
.endm

// Says nothing to the assembler about the frame that it makes.
.macro fill_frame_and_count_down
  push %rsi
  push %rbp
  mov %rsi, %rbp
  .rept 16
  push %rsi
  .endr
  count_down
  add $128, %rsp
  pop %rbp
  pop %rsi
  ret
.endm

.macro with_tables name, rule:vararg
  begin \name
  .cfi_startproc
  \rule
  fill_frame_and_count_down
  .cfi_endproc
  .size \name, . - \name
.endm

  .text

  begin without_tables
  fill_frame_and_count_down
  .size without_tables, . - without_tables

  with_tables tables_ignore_the_frame, .cfi_def_cfa_offset 8
  with_tables tables_point_far_away, .cfi_def_cfa_offset 0x7ffffff0
  with_tables tables_trust_the_frame_pointer, .cfi_def_cfa %rbp, 16

  begin tables_go_in_circles
  .cfi_startproc
  .cfi_def_cfa_offset 0
  .cfi_same_value %rip
  fill_frame_and_count_down
  .cfi_endproc
  .size tables_go_in_circles, . - tables_go_in_circles

  begin stack_pointer_as_data
  .cfi_startproc
  xchg %rsi, %rsp
  count_down
  xchg %rsi, %rsp
  ret
  .cfi_endproc
  .size stack_pointer_as_data, . - stack_pointer_as_data

  .section .note.GNU-stack, "", @progbits
