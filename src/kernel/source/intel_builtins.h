/* The functions of the cl_intel extensions, as OpenCL C. */
#ifndef TE_KERNEL_SOURCE_INTEL_BUILTINS_H
#define TE_KERNEL_SOURCE_INTEL_BUILTINS_H

#include <stdio.h>

/* Each name starts with "intel_". cl_khr_fp16 must be enabled. */
void te_declare_intel_builtins(FILE *out);

#endif
