/* OpenCL C to spir64 bitcode. */
#ifndef TE_LAUNCH_OPENCL_H
#define TE_LAUNCH_OPENCL_H

#include "launch/tool.h"

/* `options` go to clang after its usual ones. */
bool te_compile_opencl(const char *path, const te_words *options, te_blob *bitcode, te_error *error);

#endif
