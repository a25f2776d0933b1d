/* Host code for the instructions that are rewritten (exec/code/apx.h). */
#ifndef TE_EXEC_RUNTIME_APX_REWRITE_H
#define TE_EXEC_RUNTIME_APX_REWRITE_H

#include "exec/runtime/apx/loans.h"

/* Emits lender->item, which does not branch. */
void te_emit_rewritten(te_lender *lender);

/* For an indirect jump or call: puts its destination in the thread's scratch.target. */
void te_emit_rewritten_target(te_lender *lender);

#endif
