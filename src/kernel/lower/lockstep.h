/* Keeps the lanes of a sub-group together, as the chip does, for the collectives that take whichever lanes
 * come. The scheduler lets the lanes at the earliest call site go first. So call sites must count in the
 * order of the control flow, and a lane must not get into the next turn of a loop while another is in this
 * one. */
#ifndef TE_KERNEL_LOWER_LOCKSTEP_H
#define TE_KERNEL_LOWER_LOCKSTEP_H

#include "kernel/compile/ir.h"

typedef struct te_lockstep_block te_lockstep_block;

/* Of one function. All zero is empty. */
typedef struct te_lockstep {
  te_lockstep_block *blocks; /* those that can be reached */
  uint32_t count;
  te_map by_handle;
} te_lockstep;

/* Puts the blocks in order: each before its successors, but for the heads of loops, and each loop in one
 * piece. False when out of memory. */
bool te_lockstep_open(te_lockstep *flow, LLVMValueRef function);
void te_lockstep_free(te_lockstep *flow);

/* Call it for each block in that order, once its calls are lowered. `meets`: one of those is such a
 * collective.
 */
void te_lockstep_leave(te_lockstep *flow, te_ir *ir, LLVMBasicBlockRef handle, bool meets);

#endif
