/* SPIR-V to spir64 bitcode. */
#ifndef TE_KERNEL_SOURCE_SPIRV_H
#define TE_KERNEL_SOURCE_SPIRV_H

#include "kernel/source/tool.h"

/* Whether it starts with SPIR-V's magic number, in either byte order. */
bool te_is_spirv(const void *bytes, size_t size);

/* A value for the specialization constants whose SpecId is `id`. A Boolean has one byte. */
typedef struct te_spec_constant {
  uint32_t id, size;
  uint64_t bits;
} te_spec_constant;

/* False if there is no such id. */
bool te_spirv_spec_constant_size(const te_blob *module, uint32_t id, uint32_t *size);

/* Whether the module is whole, and holds OpenCL kernels for 64-bit addresses. That is not full validation. */
bool te_spirv_check(const char *path, const te_blob *module, te_error *error);

/* The translator drops the name by which the host knows a variable. So that becomes an annotation, after
 * these four characters. */
#define TE_HOST_NAME_PREFIX "te::"

/* A copy of a module that has passed te_spirv_check, in the host's byte order, with those annotations, and
 * with these values as its constants' defaults. The last value for an id counts. */
bool te_spirv_specialize(const char *path, const te_blob *module, const te_spec_constant *constants,
                         uint32_t count, te_blob *copy, te_error *error);

/* Whether a translator is on PATH. */
bool te_spirv_available(void);

/* Checks, specializes and translates. The translator's messages go to `log`. */
bool te_translate_spirv(const char *path, const te_blob *module, const te_spec_constant *constants,
                        uint32_t count, FILE *log, te_blob *ir, te_error *error);

#endif
