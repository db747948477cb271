// Functions whose unwind tables are missing or wrong: void NAME(uint64_t count, uintptr_t filler).

.macro begin name
  .globl \name
  .type \name, %function
\name:
.endm

.macro count_down
1:
  subs x0, x0, 1
  b.ne 1b
.endm

// Says nothing to the assembler about the frame that it makes, and keeps its return address in another register.
.macro fill_frame_and_count_down
  stp x29, x1, [sp, -16]!
  mov x29, x1
  .rept 8
  stp x1, x1, [sp, -16]!
  .endr
  mov x9, x30
  mov x30, x1
  count_down
  mov x30, x9
  add sp, sp, 128
  ldp x29, x1, [sp], 16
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
  .balign 4

  begin without_tables
  fill_frame_and_count_down
  .size without_tables, . - without_tables

  with_tables tables_ignore_the_frame, .cfi_offset x30, 0
  with_tables tables_point_far_away, .cfi_escape 0x0e, 0xf0, 0xff, 0xff, 0xff, 0x07, 0x9e, 0x01
  with_tables tables_trust_the_frame_pointer, .cfi_escape 0x0c, 29, 16, 0x9d, 0x02, 0x9e, 0x01

  // The link register points into the function itself.
  begin tables_go_in_circles
  .cfi_startproc
  mov x9, x30
  bl 1f
  count_down
  ret x9
  .cfi_endproc
  .size tables_go_in_circles, . - tables_go_in_circles

  begin stack_pointer_as_data
  .cfi_startproc
  mov x9, sp
  mov sp, x1
  count_down
  mov sp, x9
  ret
  .cfi_endproc
  .size stack_pointer_as_data, . - stack_pointer_as_data

  .section .note.GNU-stack, "", %progbits
