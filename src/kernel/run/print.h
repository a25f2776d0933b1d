/* OpenCL's printf, vectors included. */
#ifndef TE_KERNEL_RUN_PRINT_H
#define TE_KERNEL_RUN_PRINT_H

#include "kernel/run/call_site.h"

/* Prints on standard output. The format is the call site's first operand. Returns 0, or -1 if the format does
 * not suit the arguments; it is then printed as it stands from there on. */
int32_t te_item_prints(const te_call_site *call_site, const uint8_t *frame);

#endif
