# What compact encodings cannot say, and enough functions to fill both kinds of page.
  .data
  .globl _callback_slot
_callback_slot: .quad 0

  .text
  .globl _unusual_frames, _frame_in_saved_register

_unusual_frames:
  .cfi_startproc
  push %rdi
  sub $16, %rsp
  .cfi_def_cfa_offset 32
  .cfi_escape 0x2e, 0
  call *%rdi
  call without_tables
  add $16, %rsp
  pop %rdi
  ret
  .cfi_endproc

# As the stubs of system calls are.
without_tables:
  mov $1, %eax
  ret

_frame_in_saved_register:
  .cfi_startproc
  push %rbx
  .cfi_def_cfa_offset 16
  .cfi_offset %rbx, -16
  mov %rsp, %rbx
  .cfi_def_cfa_register %rbx
  and $-256, %rsp
  call *%rdi
  mov %rbx, %rsp
  .cfi_def_cfa_register %rsp
  pop %rbx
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
