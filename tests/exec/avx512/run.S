/* machine_call(machine, code, has_zmm): loads the machine's registers, calls the code and stores them again. */
#define MASKS 2048
#define GENERAL 2112
#define FLAGS 2240
#define MXCSR 2248
#define LOW 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
#define HIGH 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31

  .text
  .globl machine_call
  .type machine_call, @function
machine_call:
  .irp name, rbx, rbp, r12, r13, r14, r15, rdi, rdx, rsi
    push %\name
  .endr
  .irp n, LOW
    vmovdqu 64 * \n(%rdi), %ymm\n
  .endr
  test %dl, %dl
  jz 1f
  .irp n, LOW, HIGH
    vmovdqu64 64 * \n(%rdi), %zmm\n
  .endr
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    kmovq MASKS + 8 * \n(%rdi), %k\n
  .endr
1:
  stmxcsr 12(%rsp)
  ldmxcsr MXCSR(%rdi)
  push FLAGS(%rdi)
  popfq
  .set slot, GENERAL
  .irp name, rax, rcx, rdx, rbx, rdx, rbp, rsi, rdx, r8, r9, r10, r11, r12, r13, r14, r15
    mov slot(%rdi), %\name
    .set slot, slot + 8
  .endr
  mov GENERAL + 16(%rdi), %rdx
  mov GENERAL + 56(%rdi), %rdi
  call *(%rsp)
  xchg %rdi, 16(%rsp)
  pushfq
  pop FLAGS(%rdi)
  cld
  .set slot, GENERAL
  .irp name, rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
    .ifnc \name, rsp
      mov %\name, slot(%rdi)
    .endif
    .set slot, slot + 8
  .endr
  stmxcsr MXCSR(%rdi)
  ldmxcsr 12(%rsp)
  pop %rsi
  pop %rdx
  pop GENERAL + 56(%rdi)
  .irp n, LOW
    vmovdqu %ymm\n, 64 * \n(%rdi)
  .endr
  test %dl, %dl
  jz 2f
  .irp n, LOW, HIGH
    vmovdqu64 %zmm\n, 64 * \n(%rdi)
  .endr
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    kmovq %k\n, MASKS + 8 * \n(%rdi)
  .endr
2:
  vzeroupper
  .irp name, r15, r14, r13, r12, rbp, rbx
    pop %\name
  .endr
  ret
  .size machine_call, . - machine_call

  .section .note.GNU-stack, "", @progbits
