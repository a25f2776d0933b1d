/* What the device advertises of OpenCL C. The compiler's macros and the driver's answers come from here. */
#ifndef TE_KERNEL_SOURCE_EXTENSIONS_H
#define TE_KERNEL_SOURCE_EXTENSIONS_H

#include <stdint.h>

typedef struct te_opencl_name {
  const char *name;
  uint16_t major, minor, patch;
} te_opencl_name;

/* Each ends with a NULL name. Extensions that only add to the host's API are not here. */
extern const te_opencl_name te_opencl_extensions[], te_opencl_features[];

#endif
