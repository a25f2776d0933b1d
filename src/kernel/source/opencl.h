/* OpenCL C to spir64 bitcode. */
#ifndef TE_KERNEL_SOURCE_OPENCL_H
#define TE_KERNEL_SOURCE_OPENCL_H

#include "kernel/source/tool.h"

/* `options` go to clang after its usual ones, and its messages to `log`. */
bool te_compile_opencl(const char *path, const te_words *options, FILE *log, te_blob *bitcode,
                       te_error *error);

#endif
