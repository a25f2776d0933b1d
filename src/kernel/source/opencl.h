/* OpenCL C to spir64 bitcode. */
#ifndef TE_KERNEL_SOURCE_OPENCL_H
#define TE_KERNEL_SOURCE_OPENCL_H

#include "kernel/source/tool.h"

/* Adds to `options` what the option string of clBuildProgram or clCompileProgram means to te_compile_opencl.
 * `text` may be NULL. Fails on an unknown option; the caller frees `options` either way. */
bool te_parse_build_options(const char *text, te_words *options, te_error *error);

/* `options` go to clang after its usual ones, and its messages to `log`. */
bool te_compile_opencl(const char *path, const te_words *options, FILE *log, te_blob *bitcode,
                       te_error *error);

#endif
