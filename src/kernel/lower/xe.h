/* The lowering that all spellings of an Xe instruction share. It takes any shape and any types, so the
 * machine, under the user's rules, is the only judge of what is legal. */
#ifndef TE_KERNEL_LOWER_XE_H
#define TE_KERNEL_LOWER_XE_H

#include "kernel/lower/lower.h"

typedef struct te_block_call {
  te_block_form form;
  const LLVMValueRef *surface; /* base, width, height, pitch and coordinates; or NULL */
  uint32_t first_argument;     /* where the base is among the call's own */
  LLVMValueRef payload;        /* without a surface: a te_payload, as eight dwords */
  bool in_extension;           /* as in te_block_site */
} te_block_call;

/* The lanes' values are at `pointer`, block after block, as OpenCL and SPIR-V lay them out. */
LLVMValueRef te_lower_block_in_memory(te_builtin *call, const te_block_call *block, LLVMValueRef pointer);

/* The lanes' values, which are the call's result or else `stored`, are the registers themselves, in units of
 * their own type. Each block starts a register, unless they are `packed`. */
LLVMValueRef te_lower_block_in_registers(te_builtin *call, const te_block_call *block, LLVMValueRef stored,
                                         bool packed);

/* Makes a surface of Intel's own operands: a base, three sizes that are each one too small, and coordinates.
 */
bool te_surface_from_limits(te_builtin *call, LLVMValueRef coordinates, LLVMValueRef surface[5]);

/* `operands` are A, B and C. Each is its register image, in units of its own type. */
LLVMValueRef te_lower_dpas(te_builtin *call, const te_dpas_form *form, const LLVMValueRef operands[3],
                           LLVMTypeRef result);

/* What DPAS takes sums of this type for. OpenCL has no bf16, and carries it in shorts. */
bool te_sum_type(LLVMTypeRef type, tileemu_type *sum);

#endif
