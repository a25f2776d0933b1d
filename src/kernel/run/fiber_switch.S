/* te_fiber_switch: saves the callee-saved registers on one stack and takes them from another.
 *
 * It leaves by a jump. The fiber that it resumes stopped one collective earlier than the one that it
 * suspends, so the processor's stack of return addresses would be wrong every time. It passes `to` on as the
 * result, and as a first argument for a fiber that is new. */
#if defined(__x86_64__) || defined(__aarch64__)
	.text
	.globl	te_fiber_switch
	.hidden	te_fiber_switch
	.type	te_fiber_switch, %function
	.p2align 5
te_fiber_switch:
#if defined(__x86_64__)
	.irp	register, rbp, rbx, r12, r13, r14, r15
	push	%\register
	.endr
	mov	%rsp, (%rdi)
	mov	(%rsi), %rsp
	.irp	register, r15, r14, r13, r12, rbx, rbp, rcx
	pop	%\register
	.endr
	mov	%rsi, %rdi
	mov	%rsi, %rax
	jmp	*%rcx
#else
	.macro	pairs, move
	\move	x19, x20, [sp, 0]
	\move	x21, x22, [sp, 16]
	\move	x23, x24, [sp, 32]
	\move	x25, x26, [sp, 48]
	\move	x27, x28, [sp, 64]
	\move	x29, x30, [sp, 80]
	\move	d8, d9, [sp, 96]
	\move	d10, d11, [sp, 112]
	\move	d12, d13, [sp, 128]
	\move	d14, d15, [sp, 144]
	.endm
	sub	sp, sp, 160
	pairs	stp
	mov	x2, sp
	str	x2, [x0]
	ldr	x2, [x1]
	mov	sp, x2
	pairs	ldp
	add	sp, sp, 160
	mov	x0, x1
	br	x30
#endif
	.size	te_fiber_switch, . - te_fiber_switch
#endif
	.section .note.GNU-stack, "", %progbits
