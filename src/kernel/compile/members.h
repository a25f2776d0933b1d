/* What the two rewrites of DPAS and 2D block calls share. */
#ifndef TE_KERNEL_COMPILE_MEMBERS_H
#define TE_KERNEL_COMPILE_MEMBERS_H

#include "kernel/compile/ir.h"

/* NULL unless the instruction is a call that te_call_member has made. */
const te_call_site *te_member_site(const te_ir *ir, LLVMValueRef instruction);

/* From a DPAS call to te_member's `kept_c` or `kept_d`. */
typedef struct te_kept_sums {
  te_map c, d;
} te_kept_sums;

/* If the block is a whole loop, takes the sums that go from one turn to the next out of the lanes' hands. */
void te_keep_sums(te_ir *ir, LLVMBasicBlockRef block, te_kept_sums *kept);

#endif
