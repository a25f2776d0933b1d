/* The rewrites that make a kernel's own instructions fit to run on the host. They come after inlining, unless
 * their comment says otherwise. */
#ifndef TE_KERNEL_COMPILE_REWRITE_H
#define TE_KERNEL_COMPILE_REWRITE_H

#include "kernel/compile/ir.h"
#include <string.h>

/* Gives every function the worker as a last parameter, which te_ir_hook needs. That replaces them, and so
 * `*kernel`. */
bool te_pass_worker(te_ir *ir, LLVMValueRef *kernel);

/* Checks every access, and takes out what would trap or differ from host to host. Run it after
 * te_lower_builtins. */
bool te_instrument(te_ir *ir);

/* Stops what would crash the host. Run it after te_instrument. */
bool te_contain(te_ir *ir);

/* Joins the calls of te_call_member into bundles. Run it after optimising. */
void te_make_bundles(te_ir *ir);

/* Makes every loop count its turns, for te_item_ticks. It comes last, so that it keeps none from being
 * unrolled. */
void te_count_turns(te_ir *ir);

static inline bool te_derives_pointer(LLVMValueRef value) {
  return LLVMIsAGetElementPtrInst(value) || LLVMIsAAddrSpaceCastInst(value);
}

/* The name of a parameter that points to the bytes of a structure argument. All that the kernel does with it
 * is to copy them. */
#define TE_ARGUMENT_COPY "te.structure"

static inline bool te_is_argument_copy(LLVMValueRef value) {
  return LLVMIsAArgument(value) &&
         strncmp(te_ir_name(value), TE_ARGUMENT_COPY, strlen(TE_ARGUMENT_COPY)) == 0;
}

/* Attaches to each load, store and atomic the parts that have no effect, and so do not count as reading or
 * writing a value. That must precede any change of their pointers. */
bool te_note_idle_parts(te_ir *ir);
te_idle_parts te_idle_parts_noted(const te_ir *ir, LLVMValueRef access);

/* floats.c. It comes before any optimisation, once the other kernels have been dropped. */
bool te_make_floats_strict(te_ir *ir);

/* What each byte of a private variable starts as, before inlining. Under --check that is a placeholder, and
 * the last function turns those that survive optimising into calls of the runtime. It returns whether there
 * were any. */
LLVMValueRef te_starting_byte(te_ir *ir, LLVMValueRef variable);
bool te_is_starting_byte(const te_ir *ir, LLVMValueRef instruction);
bool te_ask_for_starting_bytes(te_ir *ir);

/* The first comes before inlining. The second gives the `cast_mask` of the access's form. */
void te_note_cast(te_ir *ir, LLVMValueRef access);
uint32_t te_cast_mask(const te_ir *ir, LLVMValueRef access);

#endif
