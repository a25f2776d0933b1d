/* The target's instructions, other than tile and AVX-512 ones, that a host with AVX2 may lack. Each is one
 * call through the gate. */
#ifndef TE_EXEC_RUNTIME_CPU_SCALAR_H
#define TE_EXEC_RUNTIME_CPU_SCALAR_H

#include "exec/runtime/gate.h"

/* Whether it is one of them, and this host lacks it. */
bool te_is_emulated_scalar(const te_code_instruction *instruction);

void te_emit_scalar(te_emitter *emitter, const te_code_instruction *instruction, bool follow);

#endif
