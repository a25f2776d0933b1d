/* The way from emitted code into C: puts the program's registers in the state, and takes them back after.
 *
 * RAX points at the state, which holds the program's RAX already. C runs on the state's stack, or else
 * on the program's, below the red zone. While CALLER is set, a signal handler may change RESUME.
 * perform.c asserts the offsets. */
#define MASKS 2112
#define GENERAL 2176
#define FLAGS 2304
#define CALLER 2312
#define RESUME 2320
#define STACK 2368

.macro move_general direction
  .set slot, GENERAL + 8
  .irp name, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
    .ifnc \name, rsp
      .ifc \direction, save
        mov %\name, slot(%rax)
      .else
        mov slot(%rax), %\name
      .endif
    .endif
    .set slot, slot + 8
  .endr
.endm

.macro save_ymm
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    vmovdqa %ymm\n, 64 * \n(%rax)
  .endr
.endm

.macro load_ymm
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    vmovdqa 64 * \n(%rax), %ymm\n
  .endr
.endm

#define ALL_ZMM 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, \
  26, 27, 28, 29, 30, 31

.macro save_zmm
  .irp n, ALL_ZMM
    vmovdqa64 %zmm\n, 64 * \n(%rax)
  .endr
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    kmovq %k\n, MASKS + 8 * \n(%rax)
  .endr
.endm

.macro load_zmm
  .irp n, ALL_ZMM
    vmovdqa64 64 * \n(%rax), %zmm\n
  .endr
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    kmovq MASKS + 8 * \n(%rax), %k\n
  .endr
.endm

.macro stub name, save_vectors, load_vectors
  .globl \name
  .hidden \name
  .type \name, @function
  .p2align 4
\name:
  move_general save
  \save_vectors
  mov %rsp, GENERAL + 32(%rax)
  mov RESUME(%rax), %rsi
  mov %rsi, CALLER(%rax)
  mov STACK(%rax), %rcx
  jrcxz 2f
  mov %rcx, %rsp
2:
  lea -128(%rsp), %rsp
  pushfq
  pop %rcx
  mov %rcx, FLAGS(%rax)
  cld
  mov %rax, %rdi
  mov %rax, %rbx
  and $-16, %rsp
  call te_avx512_perform
  mov %rbx, %rax
  mov GENERAL + 32(%rax), %rsp
  movq $0, CALLER(%rax)
  \load_vectors
  /* POPF is slow, and SAHF covers all that C can have changed but OF and DF. */
  mov FLAGS(%rax), %ecx
  test $0x400, %ecx
  jz 1f
  std
1:
  mov %ecx, %edx
  and $0x800, %edx
  shl $20, %edx
  add %edx, %edx
  mov %cl, %ah
  sahf
  mov %rbx, %rax
  move_general load
  jmp *RESUME(%rax)
  .size \name, . - \name
.endm

  .text
  stub te_avx512_enter_ymm, save_ymm, load_ymm
  stub te_avx512_enter_zmm, save_zmm, load_zmm

  .section .note.GNU-stack, "", @progbits
