// Go's assembler has no AMX.
TEXT ·dot(SB), 0, $0-20
	MOVQ config+0(FP), DI
	MOVQ factors+8(FP), SI
	LEAQ ret+16(FP), DX
	XORL BX, BX
	LONG $0x4978e2c4; BYTE $0x07   // ldtilecfg (%rdi)
	LONG $0x4b7be2c4; WORD $0x1e0c // tileloadd (%rsi,%rbx), %tmm1
	LONG $0x4b7be2c4; WORD $0x1e14 // tileloadd (%rsi,%rbx), %tmm2
	LONG $0x5e6be2c4; BYTE $0xc1   // tdpbssd %tmm2, %tmm1, %tmm0
	LONG $0x4b7ae2c4; WORD $0x1a04 // tilestored %tmm0, (%rdx,%rbx)
	RET
