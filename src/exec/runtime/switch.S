/* The assembly half of the gate (gate.h), and the memory accesses that may fault (access.h). */
#include "exec/runtime/layout.h"

.macro label name
  .globl \name
  .hidden \name
\name:
.endm

.macro each_register operation
  \operation rax, 0
  \operation rcx, 1
  \operation rdx, 2
  \operation rbx, 3
  \operation rbp, 5
  \operation rsi, 6
  \operation rdi, 7
  .irp n, 8, 9, 10, 11, 12, 13, 14, 15
  \operation r\n, \n
  .endr
.endm

.macro save_register name, number
  mov %\name, %gs:TE_GS_REGISTERS + 8 * \number
.endm

.macro load_register name, number
  mov %gs:TE_GS_REGISTERS + 8 * \number, %\name
.endm

#define TF 0x100
#define DF 0x400
#define NT 0x4000
#define AC 0x40000
#define UNUSUAL (TF | DF | NT | AC)

.macro clear_flags
  pushfq
  andl $~UNUSUAL, (%rsp)
  popfq
.endm

/* Leaves the thread in RBX. */
.macro save_registers
  save_register rsp, 4
  mov %gs:TE_GS_STACK, %rsp
  each_register save_register
  pushfq
  pop %rax
  mov %gs:TE_GS_SELF, %rbx
  mov %rax, TE_GS_FLAGS(%rbx)
  test $UNUSUAL, %eax
  jz 1f
  clear_flags
1:
.endm

#define LOW 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
#define HIGH 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
#define MASKS 0, 1, 2, 3, 4, 5, 6, 7
#define ANY_OF_THREE 0xFE

.macro load_arguments
  mov %rdi, %rax
  mov 16(%rsi), %rdx
  mov 24(%rsi), %r10
  mov 32(%rsi), %r8
  mov 40(%rsi), %r9
  mov (%rsi), %rdi
  mov 8(%rsi), %rsi
.endm

  .text
  .balign 64
label te_gate_begin

label te_gate_miss_unfollowed
  lea te_unfollowed_call(%rip), %rcx
  jmp 1f
label te_gate_miss
  lea te_indirect_call(%rip), %rcx
1:
  mov %rcx, %gs:TE_GS_CALL
  mov %gs:TE_GS_SPARE_RCX, %rcx
  jmp *%gs:TE_GS_ENTRY

label te_gate_signal
  movq $0, %gs:TE_GS_CALL
  jmp *%gs:TE_GS_ENTRY

label te_gate_enter_xmm
  save_registers
  .irp n, LOW
  movaps %xmm\n, TE_GS_VECTORS + 64 * \n(%rbx)
  .endr
  jmp .Lcall

label te_gate_enter_zmm
  save_registers
  .irp n, LOW, HIGH
  vmovaps %zmm\n, TE_GS_VECTORS + 64 * \n(%rbx)
  .endr
  .irp n, MASKS
  kmovq %k\n, TE_GS_MASKS + 8 * \n(%rbx)
  .endr
  vzeroupper
  jmp .Lcall

  .balign 64
label te_gate_enter_ymm
  save_registers
  .irp n, LOW
  vmovaps %ymm\n, TE_GS_VECTORS + 64 * \n(%rbx)
  .endr
  vzeroupper
.Lcall:
  /* The call was stored in two halves, and one wide load would have to wait for both. */
  mov TE_GS_CALL + 4(%rbx), %esi
  mov TE_GS_CALL(%rbx), %eax
  shl $32, %rsi
  or %rax, %rsi
  mov %rbx, %rdi
  call te_gate_run_call
.Lleave:
  cmp $1, %eax
  jb .Lleave_xmm
  ja .Lleave_zmm
  /* Upper halves that are all zero are left clean, or SSE code would run slowly on Intel's cores. */
  .irp n, 0, 4, 8, 12
  vmovaps TE_GS_VECTORS + 64 * \n + 16(%rbx), %xmm\n
  .irp m, 1, 2, 3
  vorps TE_GS_VECTORS + 64 * (\n + \m) + 16(%rbx), %xmm\n, %xmm\n
  .endr
  .endr
  vorps %xmm4, %xmm0, %xmm0
  vorps %xmm12, %xmm8, %xmm8
  vorps %xmm8, %xmm0, %xmm0
  vptest %xmm0, %xmm0
  jz .Lleave_clean
  .irp n, LOW
  vmovaps TE_GS_VECTORS + 64 * \n(%rbx), %ymm\n
  .endr
  jmp .Lleave_general

.Lleave_zmm:
  .irp n, 0, 4, 8, 12
  vmovaps TE_GS_VECTORS + 64 * \n(%rbx), %zmm\n
  vmovaps TE_GS_VECTORS + 64 * (\n + 1)(%rbx), %zmm1
  vpternlogq $(ANY_OF_THREE), TE_GS_VECTORS + 64 * (\n + 2)(%rbx), %zmm1, %zmm\n
  vporq TE_GS_VECTORS + 64 * (\n + 3)(%rbx), %zmm\n, %zmm\n
  .endr
  vpternlogq $(ANY_OF_THREE), %zmm8, %zmm4, %zmm0
  vporq %zmm12, %zmm0, %zmm0
  vptestmq %zmm0, %zmm0, %k0
  kmovw %k0, %eax
  .irp n, MASKS
  kmovq TE_GS_MASKS + 8 * \n(%rbx), %k\n
  .endr
  .irp n, HIGH
  vmovaps TE_GS_VECTORS + 64 * \n(%rbx), %zmm\n
  .endr
  test $0xFC, %al
  jz .Lleave_clean
  .irp n, LOW
  vmovaps TE_GS_VECTORS + 64 * \n(%rbx), %zmm\n
  .endr
  jmp .Lleave_general

.Lleave_clean:
  vzeroupper
.Lleave_xmm:
  .irp n, LOW
  movaps TE_GS_VECTORS + 64 * \n(%rbx), %xmm\n
  .endr
.Lleave_general:
  /* POPF is slow, and usually only the arithmetic flags are set. The ADD sets OF. */
  mov TE_GS_FLAGS(%rbx), %ecx
  test $UNUSUAL, %ecx
  jnz .Lleave_by_iret
  bt $11, %ecx
  setc %al
  add $0x7F, %al
  mov %cl, %ah
  sahf
  each_register load_register
  load_register rsp, 4
  jmp *%gs:TE_GS_EXIT

.Lleave_by_iret:
  lea TE_GS_EXIT(%rbx), %rsp
  mov %cs, %eax
  mov %rax, 8(%rsp)
  mov %rcx, 16(%rsp)
  mov TE_GS_REGISTERS + 8 * 4(%rbx), %rax
  mov %rax, 24(%rsp)
  mov %ss, %eax
  mov %rax, 32(%rsp)
  each_register load_register
  iretq

label te_gate_trap
  ud2

label te_gate_rescue
  mov %gs:TE_GS_STACK, %rsp
  mov %gs:TE_GS_SELF, %rbx
  mov %rbx, %rdi
  call te_gate_run_rescue
  jmp .Lleave

label te_gate_end

label te_gate_clone
  push %rbx
  push %rbp
  mov %rdx, %rbx
  mov %rsp, %rbp
  load_arguments
  syscall
  test %rax, %rax
  jz 1f
  pop %rbp
  pop %rbx
  ret
1:
  xor %esi, %esi
  cmp %rsp, %rbp
  cmovne %rsp, %rsi
  mov TE_GS_STACK(%rbx), %rsp
  mov %rbx, %rdi
  call te_gate_run_child
  jmp .Lleave

label te_gate_system_call
  mov %rdx, %r11
  load_arguments
label te_gate_unless_pending
  cmpb $0, (%r11)
  jne te_gate_interrupted
  syscall
label te_gate_called
  ret
label te_gate_interrupted
  mov $-512, %rax
  ret

/* QEMU 7 enters a handler with a misaligned stack. */
label te_signal_entry
  push %rbp
  mov %rsp, %rbp
  and $-16, %rsp
  clear_flags
  call te_on_signal
  leave
  ret

/* Unwinders know a signal frame by exactly these bytes, and look up the one before them. */
  nop
label te_gate_restorer
  movq $15, %rax
  syscall

/* A fault in one of these goes on at te_access_failed. */
label te_access_begin

label te_touch_for_read
1:
  movzbl (%rdi), %eax
  movzbl (%rdi, %rsi), %eax
  add %rdx, %rdi
  dec %ecx
  jnz 1b
  mov $1, %eax
  ret

label te_touch_for_write
1:
  orb $0, (%rdi)
  orb $0, (%rdi, %rsi)
  add %rdx, %rdi
  dec %ecx
  jnz 1b
  mov $1, %eax
  ret

label te_try_copy
  mov %rdx, %rcx
  rep movsb
  mov $1, %eax
  ret

label te_try_exchange
  mov (%rsi), %rax
  test %cl, %cl
  jz 1f
  lock cmpxchg %rdx, (%rdi)
  jmp 2f
1:
  lock cmpxchg %edx, (%rdi)
2:
  mov %rax, (%rsi)
  mov $1, %eax
  ret

label te_access_failed
  xor %eax, %eax
  ret

  .section .note.GNU-stack, "", @progbits
