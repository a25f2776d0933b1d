/* The other spellings of what OpenCL's builtins do. Each maps to lower/xe.h, or to one of those builtins. */
#ifndef TE_KERNEL_SPELLING_SPELLING_H
#define TE_KERNEL_SPELLING_SPELLING_H

#include "kernel/lower/xe.h"

/* `__spirv_*`, `__builtin_IB_*`, `llvm.genx.GenISA.*`, and a call of inline assembly. */
te_lower_fn te_lower_spirv, te_lower_igc, te_lower_genisa, te_lower_assembly;

/* Makes `assert` a builtin. The one that DPC++ links in only leaves a note that nobody reads, and returns. */
void te_take_over_assertions(te_ir *ir);

/* Parts of those. `name` is what follows the prefix. */
LLVMValueRef te_lower_spirv_group(te_builtin *call, const char *name);
LLVMValueRef te_lower_cooperative(te_builtin *call, const char *name);
LLVMValueRef te_lower_igc_block(te_builtin *call, const char *name);

/* For a call that has no effect, such as a prefetch that is not a 2D block. */
static inline LLVMValueRef te_lower_hint(const te_builtin *call) {
  return call->result == call->ir->void_type ? call->instruction : NULL;
}

/* Lowers the OpenCL builtin of that name, with these arguments, in the place of the call. */
static inline LLVMValueRef te_lower_as(const te_builtin *call, const char *name, uint32_t count,
                                       const LLVMValueRef *arguments) {
  te_builtin other = te_builtin_instead(call, name, call->result, count, arguments);
  return te_lower_call(&other);
}

#endif
