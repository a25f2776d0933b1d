/* Emits an instruction from its recipe. The scratch registers must be borrowed already. */
#ifndef TE_EXEC_AVX512_INLINE_H
#define TE_EXEC_AVX512_INLINE_H

#include "exec/avx512/op.h"

/* A memory operand is accessed whole, so under a mask it must be TE_WHOLE and the instruction not
 * TE_FLOATING.
 */
void te_emit_inline(te_emitter *emitter, const te_vector_op *op);

/* Zeroes bits 511:256 of a register, unless they are known to be zero. It works without borrowing too. */
void te_clear_upper(te_emitter *emitter, uint32_t zmm);

#endif
