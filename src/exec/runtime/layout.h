/* The offsets from GS that assembly uses. thread.c checks them against the structure. */
#ifndef TE_EXEC_RUNTIME_LAYOUT_H
#define TE_EXEC_RUNTIME_LAYOUT_H

#define TE_GS_SELF 0
#define TE_GS_ENTRY 8
#define TE_GS_STACK 24
#define TE_GS_CALL 32
#define TE_GS_TARGET 40
#define TE_GS_SPARE_RCX 48
#define TE_GS_SPARE_OTHER 56
#define TE_GS_EXIT 64
#define TE_GS_DEBUGGER 112 /* for parent/gdb/ */
#define TE_GS_REGISTERS 128
#define TE_GS_FLAGS 384
#define TE_GS_MASKS 392
#define TE_GS_VECTORS 512

#endif
