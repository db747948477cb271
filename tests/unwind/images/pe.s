# What MSVC and libgcc write, and Clang does not. Where an assembler has no directive, the tables are spelt out.
  .data
  .globl callback_slot, _fltused
callback_slot: .quad 0
_fltused: .long 0

  .text
  .globl imported, unusual_frames, frame_in_saved_register, __chkstk

# An import thunk, which has no entry.
imported:
  jmp *callback_slot(%rip)

# It has no entry either, and pushes all the same.
__chkstk:
  push %rcx
  push %rax
  lea 24(%rsp), %rcx
1:
  cmp $4096, %rax
  jb 2f
  sub $4096, %rcx
  testb $0, (%rcx)
  sub $4096, %rax
  jmp 1b
2:
  pop %rax
  pop %rcx
  ret

unusual_frames:
  .seh_proc unusual_frames
  push %rbp
  .seh_pushreg %rbp
  push %rbx
  .seh_pushreg %rbx
  sub $40, %rsp
  .seh_stackalloc 40
  lea 32(%rsp), %rbp
  .seh_setframe %rbp, 32
  .seh_endprologue
  sub $64, %rsp
  mov %rcx, %rbx
  .irp name, saves_in_home_space, saves_at_the_cfa, in_parts, version_two, huge_frame
    mov %rbx, %rcx
    call \name
  .endr
  lea 8(%rbp), %rsp
  pop %rbx
  pop %rbp
  ret
  .seh_endproc

  .macro saves_above name, offset
\name:
  .seh_proc \name
  mov %rbp, \offset(%rsp)
  push %rdi
  .seh_pushreg %rdi
  sub $32, %rsp
  .seh_stackalloc 32
  .seh_savereg %rbp, 40 + \offset
  .seh_endprologue
  xor %ebp, %ebp
  call *%rcx
  mov 40 + \offset(%rsp), %rbp
  add $32, %rsp
  pop %rdi
  ret
  .seh_endproc
  .endm
  saves_above saves_in_home_space, 16
  saves_above saves_at_the_cfa, 8

frame_in_saved_register:
  .seh_proc frame_in_saved_register
  push %rsi
  .seh_pushreg %rsi
  sub $64, %rsp
  .seh_stackalloc 64
  lea 48(%rsp), %rsi
  .seh_setframe %rsi, 48
  mov %rbx, 8(%rsi)
  .seh_savereg %rbx, 56
  .seh_endprologue
  and $-256, %rsp
  sub $32, %rsp
  call *%rcx
  lea 16(%rsi), %rsp
  pop %rsi
  ret
  .seh_endproc

huge_frame:
  .seh_proc huge_frame
  mov $600008, %eax
  call __chkstk
  sub %rax, %rsp
  .seh_stackalloc 600008
  mov %rbp, 600000(%rsp)
  .seh_savereg %rbp, 600000
  .seh_endprologue
  xor %ebp, %ebp
  call *%rcx
  mov 600000(%rsp), %rbp
  add $600008, %rsp
  ret
  .seh_endproc

# Its second part saves rbp late and follows a call at once. Its third is reached by a jump, and jumps back.
in_parts:
  push %rbx
  sub $48, %rsp
  mov %rcx, %rbx
  call *%rbx
second_part:
  mov %rbp, 32(%rsp)
  xor %ebp, %ebp
  jmp third_part
back:
  mov 32(%rsp), %rbp
  add $48, %rsp
  pop %rbx
  ret
third_part:
  call *%rbx
  jmp back

# It ends in a tail call.
version_two:
  push %rbx
  sub $32, %rsp
  mov %rcx, %rbx
  call *%rbx
  mov %rbx, %rax
  add $32, %rsp
  pop %rbx
  rex64 jmp *%rax
end_of_version_two:

  .section .xdata, "dr"
  .p2align 2
first_info:
  .byte 1, 5, 2, 0,  5, 0x52,  1, 0x30
second_info:
  .byte 0x21, 5, 2, 0,  5, 0x54, 4, 0
  .rva in_parts, second_part, first_info
third_info:
  .byte 0x21, 0, 0, 0
  .rva second_part, third_part, second_info
version_two_info:
  .byte 2, 5, 4, 0,  2, 0x06,  4, 0x06,  5, 0x32,  1, 0x30

  .section .pdata, "dr"
  .p2align 2
  .rva in_parts, second_part, first_info
  .rva second_part, third_part, second_info
  .rva third_part, version_two, third_info
  .rva version_two, end_of_version_two, version_two_info
