/* OpenCL's math functions in double precision, as C functions that compiled kernels call. */
#ifndef TE_KERNEL_LOWER_HOST_MATH_H
#define TE_KERNEL_LOWER_HOST_MATH_H

#include "kernel/compile/jit.h"

/* All arguments and results are doubles, those that OpenCL makes integers too. */
typedef struct te_math_function {
  const char *name;
  te_host_fn *returned; /* computes the result */
  te_host_fn *stored;   /* computes what goes through a last argument that is a pointer; or NULL */
  uint32_t count;       /* of arguments, without that pointer */
  bool stores_integer;
} te_math_function;

/* Ends with a NULL name. */
extern const te_math_function te_math_functions[];

#endif
