/* makecontext takes any number of arguments, which C cannot pass on. */
  .text
  .globl makecontext
  .type makecontext, @function
makecontext:
  .cfi_startproc
  endbr64
  .irp register, rbp, rdi, rsi, rdx, rcx, r8, r9
  push %\register
  .cfi_adjust_cfa_offset 8
  .endr
  lea 7 * 8(%rsp), %rsi
  call te_note_context
  mov %rax, %r11
  .irp register, r9, r8, rcx, rdx, rsi, rdi, rbp
  pop %\register
  .cfi_adjust_cfa_offset -8
  .endr
  xor %eax, %eax
  jmp *%r11
  .cfi_endproc
  .size makecontext, . - makecontext

  .section .note.GNU-stack, "", @progbits
