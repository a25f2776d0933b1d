/* Replaces each call of an OpenCL builtin by host code, or by a call of the runtime. */
#ifndef TE_KERNEL_LOWER_LOWER_H
#define TE_KERNEL_LOWER_LOWER_H

#include "kernel/compile/ir.h"

/* Fails, naming them, if the kernel calls functions that nobody defines. */
bool te_lower_builtins(te_ir *ir);

/* The rest is shared by the files that lower one family of builtins each. */

/* clang's values of memory_scope. */
enum {
  TE_MEMORY_SCOPE_WORK_ITEM = 0,
  TE_MEMORY_SCOPE_WORK_GROUP = 1,
  TE_MEMORY_SCOPE_DEVICE = 2,
  TE_MEMORY_SCOPE_ALL_DEVICES = 3,
  TE_MEMORY_SCOPE_SUB_GROUP = 4
};

typedef struct te_builtin {
  te_ir *ir;
  LLVMBuilderRef builder;
  LLVMValueRef instruction;
  const char *name;                      /* without its mangling */
  uint32_t unsigned_mask, element_bytes; /* as in te_signature */
  uint32_t count;
  LLVMValueRef arguments[TE_MAX_CALL_OPERANDS];
  LLVMTypeRef result;
  LLVMValueRef *frame; /* the calling function's, made when first needed */
  bool *refused;       /* set by te_builtin_refuse */
  te_call_site call_site;
} te_builtin;

/* Builds the call's value, which is any value if it is void. NULL if the call is not of this family, or has
 * other types than the builtin. */
typedef LLVMValueRef te_lower_fn(te_builtin *call);
te_lower_fn te_lower_xe, te_lower_group, te_lower_math, te_lower_vector, te_lower_conversion, te_lower_memory;
te_lower_fn te_lower_atomic, te_lower_ballot, te_lower_geometry, te_lower_integer;

/* Says why this call of a known builtin cannot run. Returns NULL, and no other family is asked. */
__attribute__((format(printf, 2, 3))) LLVMValueRef te_builtin_refuse(te_builtin *call, const char *format,
                                                                     ...);

/* Another call in the place of this one. Its integers are signed. */
te_builtin te_builtin_instead(const te_builtin *call, const char *name, LLVMTypeRef result, uint32_t count,
                              const LLVMValueRef *arguments);

/* Offers a call to each family. */
te_lower_fn te_lower_call;

/* False unless the call has that argument, and it is a constant of at most 32 bits. */
bool te_builtin_constant(const te_builtin *call, uint32_t argument, uint32_t *value);

static inline bool te_builtin_signed(const te_builtin *call, uint32_t argument) {
  return argument >= 32 || !(call->unsigned_mask >> argument & 1);
}

static inline LLVMTypeRef te_builtin_type(const te_builtin *call, uint32_t argument) {
  return LLVMTypeOf(call->arguments[argument]);
}

static inline bool te_is_integer(LLVMTypeRef type) {
  return LLVMGetTypeKind(te_ir_scalar(type)) == LLVMIntegerTypeKind;
}

static inline bool te_is_pointer(LLVMTypeRef type) {
  return LLVMGetTypeKind(type) == LLVMPointerTypeKind;
}

bool te_is_float(LLVMTypeRef type);

static inline bool te_is_number(LLVMTypeRef type) {
  return te_is_float(type) || te_is_integer(type);
}

/* OpenCL's sizeof a number or vector, which is its alignment too. */
static inline uint32_t te_size_of(const te_ir *ir, LLVMTypeRef type) {
  const uint32_t bytes = (uint32_t)LLVMStoreSizeOfType(ir->layout, type);
  return bytes <= 1 ? 1 : 2U << (31 - __builtin_clz(bytes - 1));
}

static inline LLVMValueRef te_real_constant(te_ir *ir, LLVMTypeRef type, double value) {
  return te_ir_splat(ir, LLVMConstReal(te_ir_scalar(type), value), type);
}

bool te_builtin_is(const te_builtin *call, const char *name, uint32_t count);

/* A number or vector, as integers of the same width. */
LLVMValueRef te_as_bits(te_builtin *call, LLVMValueRef value);

/* Each bit comes from the value that the same bit of `mask` picks. The type is that of the call's result. */
LLVMValueRef te_blend_bits(te_builtin *call, LLVMValueRef if_clear, LLVMValueRef if_set, LLVMValueRef mask);

/* Repeats the scalars among the first `count` arguments to the result's shape. False unless they are numbers,
 * and then all have that shape. */
bool te_splat_arguments(te_builtin *call, uint32_t count);

/* Once the builtins are lowered, an event_t or another opaque value holds nothing, and the host could not
 * load or store it. */
te_visit_fn te_drop_handle;

/* The answer of the work-item function "get_" `name`, in that type. NULL if there is none. */
LLVMValueRef te_ask(te_ir *ir, const char *name, LLVMValueRef dimension, LLVMTypeRef type);

/* If `*text` starts with `prefix`, moves past it. */
bool te_skip(const char **text, const char *prefix);

/* The same for a decimal number of up to four digits. */
bool te_skip_number(const char **text, uint32_t *number);

/* The call's own call site, whose operands are the call's arguments and whose result is the call's. NULL if
 * one is not made of numbers, or they do not fit in a frame. */
te_call_site *te_builtin_call_site(te_builtin *call);

/* Stores the operands and calls `hook` with the call site and the frame. Returns what `hook` does. */
LLVMValueRef te_builtin_hook(te_builtin *call, te_host_fn *hook, LLVMTypeRef hook_result);

/* Waits at the call site, and returns its result. */
LLVMValueRef te_builtin_wait(te_builtin *call, te_scope scope, te_collective_fn *execute);

typedef enum te_rounding { TE_ROUND_EVEN, TE_ROUND_ZERO, TE_ROUND_UP, TE_ROUND_DOWN } te_rounding;

/* The end of a name, such as "_rtz". An empty one leaves `rounding` as it is. */
bool te_parse_rounding(const char *suffix, te_rounding *rounding);

LLVMValueRef te_convert_to_float(te_ir *ir, LLVMValueRef value, bool is_signed, LLVMTypeRef result,
                                 te_rounding rounding);

/* Toward zero. It always saturates and a NaN gives 0, so that no host shows through. */
LLVMValueRef te_convert_to_integer(te_ir *ir, LLVMValueRef value, LLVMTypeRef result, bool is_signed);

/* Clamps a signed integer that is at least two bits wider than `result`. */
LLVMValueRef te_saturate(te_ir *ir, LLVMValueRef wide, LLVMTypeRef result, bool is_signed);

#endif
