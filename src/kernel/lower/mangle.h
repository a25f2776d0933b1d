/* What the mangled name of an OpenCL builtin says that its IR types do not. */
#ifndef TE_KERNEL_LOWER_MANGLE_H
#define TE_KERNEL_LOWER_MANGLE_H

#include <stdint.h>

typedef struct te_signature {
  char name[128];
  uint32_t unsigned_mask; /* bit i: parameter i is, holds or points to unsigned integers */
  uint32_t element_bytes; /* of the number or vector that the first parameter is or points to; otherwise 0 */
} te_signature;

/* A name that is not mangled is taken as it is. */
te_signature te_demangle_builtin(const char *symbol);

#endif
