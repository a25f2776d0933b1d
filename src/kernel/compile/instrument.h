/* Makes a kernel's own instructions safe to run on the host. */
#ifndef TE_KERNEL_COMPILE_INSTRUMENT_H
#define TE_KERNEL_COMPILE_INSTRUMENT_H

#include "kernel/compile/ir.h"

/* Checks every access, and takes out what would trap or differ from host to host. Run it after inlining and
 * after te_lower_builtins. */
bool te_instrument(te_ir *ir);

#endif
