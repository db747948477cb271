#include "unwind/assembly.h"

asm(R"(
  .macro fill_frame
    stp x29, x30, [sp, #-16]!
    mov x29, x1
    .rept 8
      stp x1, x1, [sp, #-16]!
    .endr
  .endm

  .macro call_back_after count
    .rept \count
      add x2, x2, #1
    .endr
    blr x0
  .endm

  .macro empty_frame
    add sp, sp, #128
    ldp x29, x30, [sp], #16
    ret
  .endm

  .macro begin name
    .globl \name
    .type \name, %function
    \name:
  .endm

  .macro with_tables name, count, link, rule:vararg
    begin \name
    .cfi_startproc
    \rule
    .if \link
      .cfi_offset x30, \link
    .endif
    fill_frame
    call_back_after \count
    empty_frame
    .cfi_endproc
  .endm

  .macro save_record
    stp x29, x30, [sp, #-32]!
    .cfi_def_cfa_offset 32
    .cfi_offset x29, -32
    .cfi_offset x30, -24
  .endm

  .macro restore_record
    ldp x29, x30, [sp], #32
    .cfi_def_cfa sp, 0
    .cfi_restore x29
    .cfi_restore x30
  .endm

  .macro realign
    mov x9, sp
    sub x9, x9, #16
    and sp, x9, #-64
  .endm

  .pushsection .text

  begin without_tables
    fill_frame
    call_back_after 100
    empty_frame

  with_tables tables_ignore_the_frame, 100, 0, .cfi_def_cfa_offset 0
  with_tables tables_point_far_away, 1, -8, .cfi_def_cfa_offset 0x7ffffff0
  with_tables tables_point_into_the_frame, 100, -8, .cfi_def_cfa_offset 32
  with_tables tables_trust_fp, 1, -8, .cfi_def_cfa x29, 16
  with_tables tables_go_in_circles, 1, 0, .cfi_same_value x30

  begin tables_miss_a_push
    .cfi_startproc
    save_record
    stp x1, x1, [sp, #-16]!
    call_back_after 100
    add sp, sp, #16
    restore_record
    ret
    .cfi_endproc

  begin tables_ignore_realignment
    .cfi_startproc
    save_record
    mov x29, sp
    realign
    stp x1, x1, [sp]
    call_back_after 100
    mov sp, x29
    restore_record
    ret
    .cfi_endproc

  begin frame_in_saved_register
    .cfi_startproc
    save_record
    str x19, [sp, #16]
    .cfi_offset x19, -16
    mov x19, sp
    .cfi_def_cfa_register x19
    realign
    call_back_after 1
    mov sp, x19
    .cfi_def_cfa_register sp
    ldr x19, [sp, #16]
    .cfi_restore x19
    restore_record
    ret
    .cfi_endproc

  begin frame_in_memory
    .cfi_startproc
    save_record
    mov x10, sp
    .cfi_def_cfa_register x10
    realign
    str x10, [sp, #8]
    .cfi_escape 0x0f, 5, 0x8f, 8, 0x06, 0x23, 32  // CFA = [sp + 8] + 32
    call_back_after 1
    ldr x10, [sp, #8]
    mov sp, x10
    .cfi_def_cfa sp, 32
    restore_record
    ret
    .cfi_endproc

  begin frame_in_scratch_register
    .cfi_startproc
    mov x11, sp
    .cfi_def_cfa_register x11
    mov x15, x30
    .cfi_register x30, x15
    realign
    bl keeps_scratch_registers
    mov sp, x11
    .cfi_def_cfa_register sp
    mov x30, x15
    .cfi_restore x30
    br x0
    .cfi_endproc

  keeps_scratch_registers:
    .cfi_startproc
    .rept 8
      add x2, x2, #1
    .endr
    ret
    .cfi_endproc

  .popsection
)");
