/* The rewrites that make a kernel's own instructions fit to run on the host. All come after inlining. */
#ifndef TE_KERNEL_COMPILE_REWRITE_H
#define TE_KERNEL_COMPILE_REWRITE_H

#include "kernel/compile/ir.h"

/* Gives every function the worker as a last parameter, which te_ir_hook needs. That replaces them, and so
 * `*kernel`. */
bool te_pass_worker(te_ir *ir, LLVMValueRef *kernel);

/* Checks every access, and takes out what would trap or differ from host to host. Run it after
 * te_lower_builtins. */
bool te_instrument(te_ir *ir);

/* Attaches to each load, store and atomic the parts that have no effect, and so do not count as reading or
 * writing a value. That must precede any change of their pointers. */
bool te_note_idle_parts(te_ir *ir);
te_idle_parts te_idle_parts_noted(const te_ir *ir, LLVMValueRef access);

#endif
