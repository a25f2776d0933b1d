/* Which parts of a memory access have no effect, so that they do not count as reading or writing a value. */
#ifndef TE_KERNEL_COMPILE_IDLE_H
#define TE_KERNEL_COMPILE_IDLE_H

#include "kernel/compile/ir.h"

/* Attaches them to each load, store and atomic. That must precede any change of their pointers. */
bool te_note_idle_parts(te_ir *ir);

te_idle_parts te_idle_parts_noted(const te_ir *ir, LLVMValueRef access);

#endif
