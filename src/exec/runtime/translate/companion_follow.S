/* Enters the program's code from the runtime's as an indirect jump of a block that follows. RCX is free. */
#include "exec/runtime/layout.h"

  .text
  .globl te_follow_return, te_follow_call
  .hidden te_follow_return, te_follow_call

/* Stands in for a return address, which is at GS. */
te_follow_return:
  mov %gs:TE_GS_RETURN, %rcx

/* The fourth argument is the function. */
te_follow_call:
  mov %rcx, %gs:TE_GS_TARGET
  jmp *%gs:TE_GS_MISS

  .section .note.GNU-stack, "", @progbits
