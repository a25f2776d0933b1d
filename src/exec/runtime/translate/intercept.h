/* Host code for the instructions that the runtime answers itself. */
#ifndef TE_EXEC_RUNTIME_TRANSLATE_INTERCEPT_H
#define TE_EXEC_RUNTIME_TRANSLATE_INTERCEPT_H

#include "exec/runtime/translate/plan.h"

bool te_is_intercepted(const te_code_instruction *instruction);

/* SYSCALL, or the INT 0x80 of 32-bit code. */
bool te_calls_kernel(const te_code_instruction *instruction);

void te_emit_intercept(te_emitter *emitter, const te_item *item);

#endif
