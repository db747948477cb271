#include "unwind/assembly.h"

asm(R"(
  .macro fill_frame
    push %rsi
    push %rbp
    mov %rsi, %rbp
    .rept 15
      push %rsi
    .endr
  .endm

  .macro call_back_after count
    .rept \count
      inc %rax
    .endr
    call *%rdi
  .endm

  .macro empty_frame
    add $120, %rsp
    pop %rbp
    pop %rsi
    ret
  .endm

  .macro begin name
    .globl \name
    .type \name, @function
    \name:
  .endm

  .macro with_tables name, count, rule:vararg
    begin \name
    .cfi_startproc
    \rule
    fill_frame
    call_back_after \count
    empty_frame
    .cfi_endproc
  .endm

  .pushsection .text

  begin without_tables
    fill_frame
    call_back_after 100
    empty_frame

  with_tables tables_ignore_the_frame, 100, .cfi_def_cfa_offset 8
  with_tables tables_point_far_away, 1, .cfi_def_cfa_offset 0x7ffffff0
  with_tables tables_point_into_the_frame, 100, .cfi_def_cfa_offset 32
  with_tables tables_trust_fp, 1, .cfi_def_cfa %rbp, 16
  with_tables tables_go_in_circles, 1, .cfi_same_value %rip

  begin tables_miss_a_push
    .cfi_startproc
    push %rbx
    .cfi_adjust_cfa_offset 8
    push %rsi
    push %rsi
    call_back_after 100
    add $16, %rsp
    pop %rbx
    .cfi_adjust_cfa_offset -8
    ret
    .cfi_endproc

  begin tables_ignore_realignment
    .cfi_startproc
    push %rbp
    mov %rsp, %rbp
    and $-64, %rsp
    push %rsi
    push %rsi
    call_back_after 100
    leave
    ret
    .cfi_endproc

  begin frame_in_saved_register
    .cfi_startproc
    push %rbx
    .cfi_adjust_cfa_offset 8
    .cfi_offset %rbx, -16
    mov %rsp, %rbx
    .cfi_def_cfa_register %rbx
    and $-64, %rsp
    call_back_after 1
    mov %rbx, %rsp
    .cfi_def_cfa_register %rsp
    pop %rbx
    .cfi_adjust_cfa_offset -8
    .cfi_restore %rbx
    ret
    .cfi_endproc

  begin frame_in_memory
    .cfi_startproc
    mov %rsp, %rax
    .cfi_def_cfa_register %rax
    sub $16, %rsp
    and $-64, %rsp
    mov %rax, 8(%rsp)
    .cfi_escape 0x0f, 5, 0x77, 8, 0x06, 0x23, 8  # CFA = [rsp + 8] + 8
    call_back_after 1
    mov 8(%rsp), %rsp
    .cfi_def_cfa %rsp, 8
    ret
    .cfi_endproc

  begin frame_in_scratch_register
    .cfi_startproc
    mov %rsp, %r11
    .cfi_def_cfa_register %r11
    and $-64, %rsp
    call keeps_r11
    mov %r11, %rsp
    .cfi_def_cfa_register %rsp
    jmp *%rdi
    .cfi_endproc

  keeps_r11:
    .cfi_startproc
    .rept 8
      inc %rax
    .endr
    ret
    .cfi_endproc

  .popsection
)");
