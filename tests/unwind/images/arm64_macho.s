// What compact encodings cannot say, and enough functions to fill both kinds of page.
  .data
  .globl _callback_slot
  .p2align 3
_callback_slot: .quad 0

  .text
  .p2align 2
  .globl _unusual_frames, _frame_in_saved_register

_unusual_frames:
  .cfi_startproc
  sub sp, sp, #48
  str x30, [sp, #8]
  .cfi_def_cfa_offset 48
  .cfi_offset x30, -40
  blr x0
  bl without_tables
  ldr x30, [sp, #8]
  add sp, sp, #48
  ret
  .cfi_endproc

// As the stubs of system calls are.
without_tables:
  mov x16, #1
  ret

_frame_in_saved_register:
  .cfi_startproc
  stp x19, x30, [sp, #-16]!
  .cfi_def_cfa_offset 16
  .cfi_offset x19, -16
  .cfi_offset x30, -8
  mov x19, sp
  .cfi_def_cfa_register x19
  and sp, x19, #-256
  blr x0
  mov sp, x19
  .cfi_def_cfa_register sp
  ldp x19, x30, [sp], #16
  ret
  .cfi_endproc

  .macro filler
filler\@:
  .cfi_startproc
  .cfi_escape 0x2e, 0
  ret
  .cfi_endproc
  .endm
  .rept 700
    filler
  .endr
