/* What every rewrite of a module needs: a builder, common types, source lines, and calls into the runtime. */
#ifndef TE_KERNEL_COMPILE_IR_H
#define TE_KERNEL_COMPILE_IR_H

#include "base/list.h"
#include "kernel/compile/jit.h"
#include "kernel/run/call_site.h"
#include "kernel/run/device.h"

typedef enum te_address_space {
  TE_ADDRESS_PRIVATE = 0,
  TE_ADDRESS_GLOBAL = 1,
  TE_ADDRESS_CONSTANT = 2,
  TE_ADDRESS_LOCAL = 3
} te_address_space;

typedef struct te_ir {
  te_device *device;
  const char *path;
  const char *function; /* the name that sites get; NULL for that of the function that holds them */
  te_error *error;
  uint32_t lanes; /* of a full sub-group */
  uint32_t call_site_count;
  TE_LIST(te_call_site) members; /* of bundles that are yet to be made */
  bool meets_active_lanes;       /* the block that is being lowered has a collective of that scope */
  bool exhausted;                /* a site was lost for want of memory */
  LLVMContextRef context;
  LLVMModuleRef module;
  LLVMTargetDataRef layout;
  LLVMBuilderRef builder;
  LLVMTypeRef void_type, i1, i8, i32, i64, f32, f64, pointer;
} te_ir;

/* Retargets the module. End with te_ir_close, which is false if memory ran out on the way. */
te_ir te_ir_open(te_jit *jit, te_device *device, te_error *error);
bool te_ir_close(te_ir *ir);

/* Calls `visit` on each instruction of the module, with the builder before it, until one returns false. It
 * may erase that instruction, and what it adds is not visited. */
typedef bool te_visit_fn(te_ir *ir, LLVMValueRef instruction, void *context);
bool te_ir_visit(te_ir *ir, te_visit_fn *visit, void *context);

/* Of an instruction, a function or a variable. Without debug information there is no line. */
te_site te_ir_site(te_ir *ir, LLVMValueRef value);

/* Sets the error, with the place of `value`, and returns false. */
__attribute__((format(printf, 3, 4))) bool te_ir_fail(te_ir *ir, LLVMValueRef value, const char *format, ...);

const char *te_ir_name(LLVMValueRef value);

/* The name of the function that an instruction calls directly, or "". */
const char *te_ir_callee(LLVMValueRef instruction);

LLVMValueRef te_ir_address(const te_ir *ir, uintptr_t address);

/* The address of a copy of these bytes among the constants of the code. */
LLVMValueRef te_ir_constant(te_ir *ir, const void *bytes, size_t size);

/* The same for the next call site, which gets its order and the site of `instruction`. */
LLVMValueRef te_ir_call_site(te_ir *ir, LLVMValueRef instruction, te_call_site call_site);

/* Calls a DPAS or a 2D block instruction, which te_make_bundles will finish. */
LLVMValueRef te_call_member(te_ir *ir, LLVMValueRef instruction, te_call_site call_site, LLVMTypeRef result,
                            LLVMValueRef *operands);

/* The last parameter of the function that the builder is in. */
LLVMValueRef te_ir_worker(const te_ir *ir);

/* Calls a C function, which takes and returns only scalars and pointers. */
LLVMValueRef te_ir_call(te_ir *ir, te_host_fn *function, LLVMTypeRef result, uint32_t count,
                        LLVMValueRef *arguments);

/* Calls one of run/hooks.h, with the worker before the arguments. */
LLVMValueRef te_ir_hook(te_ir *ir, te_host_fn *hook, LLVMTypeRef result, uint32_t count,
                        LLVMValueRef *arguments);

/* The same, only if `condition` holds, for a hook without a result. Run always-inline afterwards. */
void te_ir_hook_if(te_ir *ir, LLVMValueRef condition, te_host_fn *hook, uint32_t count,
                   LLVMValueRef *arguments);

/* Whether a call is one of those. */
bool te_ir_calls_host(LLVMValueRef call);

/* Whether it is a call of the program's own code, by name or through a pointer, that will not be inlined. */
bool te_ir_calls_program(LLVMValueRef instruction);

/* Calls an intrinsic that is overloaded on one type. */
LLVMValueRef te_ir_intrinsic(te_ir *ir, const char *name, uint32_t count, LLVMValueRef *arguments);

/* An attribute of LLVM's, such as "alwaysinline". */
LLVMAttributeRef te_ir_attribute(const te_ir *ir, const char *name);

/* The type that a parameter's attribute names, such as "byval"; or NULL. */
LLVMTypeRef te_ir_type_attribute(LLVMValueRef function, uint32_t parameter, const char *name);

/* A variable at the top of the function that the builder is in. */
LLVMValueRef te_ir_variable(te_ir *ir, LLVMTypeRef type, uint32_t alignment);

/* Accesses at a byte offset, of any alignment. */
LLVMValueRef te_ir_offset(te_ir *ir, LLVMValueRef pointer, uint64_t offset);
LLVMValueRef te_ir_load(te_ir *ir, LLVMTypeRef type, LLVMValueRef pointer);
LLVMValueRef te_ir_store(te_ir *ir, LLVMValueRef value, LLVMValueRef pointer);

/* These treat a scalar as a vector of one. */
uint32_t te_ir_components(LLVMTypeRef type);
LLVMTypeRef te_ir_scalar(LLVMTypeRef type);
LLVMTypeRef te_ir_shaped_like(LLVMTypeRef scalar, LLVMTypeRef model);
LLVMValueRef te_ir_get(te_ir *ir, LLVMValueRef vector, uint32_t index);
LLVMValueRef te_ir_set(te_ir *ir, LLVMValueRef vector, uint32_t index, LLVMValueRef component);

/* A scalar is repeated to the shape of `model`; a vector is left alone. */
LLVMValueRef te_ir_splat(te_ir *ir, LLVMValueRef value, LLVMTypeRef model);
LLVMValueRef te_ir_integer(te_ir *ir, LLVMTypeRef type, int64_t value);

/* The type of a component. False unless it is an integer of whole bytes, a float or a pointer. */
bool te_ir_element_type(LLVMTypeRef type, bool is_signed, tileemu_type *element);

/* Gives every definition but `kept` internal linkage. The second also drops what that does not reach. */
void te_ir_internalize(te_ir *ir, LLVMValueRef kept);
bool te_ir_keep_only(te_ir *ir, te_jit *jit, LLVMValueRef kept);

/* LLVM's fences are for all memory. These keep OpenCL's flags with one, and give them back as a constant. */
void te_ir_set_fence_flags(te_ir *ir, LLVMValueRef fence, uint32_t flags);
LLVMValueRef te_ir_fence_flags(const te_ir *ir, LLVMValueRef fence);

#endif
