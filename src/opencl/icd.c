/* What the ICD loader sees: the table of functions, and the two that it asks for by name. */
#include "opencl/driver.h"

const cl_icd_dispatch te_cl_dispatch = {
#define TE_ENTRY(name) .name = te_##name,
#define TE_ALIAS(name, other) .name = te_##other,
#include "opencl/entries.def"
};

void *te_clGetExtensionFunctionAddress(const char *name) {
  typedef void function(void);
  static const struct {
    const char *name;
    function *address;
  } functions[] = {
      {"clIcdGetPlatformIDsKHR", (function *)te_clGetPlatformIDs},
      {"clGetPlatformInfo", (function *)te_clGetPlatformInfo},
      {"clGetKernelSubGroupInfoKHR", (function *)te_clGetKernelSubGroupInfo},
      {"clCreateProgramWithILKHR", (function *)te_clCreateProgramWithIL},
      {"clCreateCommandQueueWithPropertiesKHR", (function *)te_clCreateCommandQueueWithProperties},
      {"clSetProgramSpecializationConstant", (function *)te_clSetProgramSpecializationConstant},
#define TE_EXTENSION(name) {#name, (function *)te_##name},
#include "opencl/entries.def"
  };
  for (size_t i = 0; name && i < TE_COUNT(functions); i++)
    if (strcmp(functions[i].name, name) == 0) return (void *)(uintptr_t)functions[i].address;
  return NULL;
}

void *te_clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name) {
  return platform == &te_cl_platform ? te_clGetExtensionFunctionAddress(name) : NULL;
}

#define EXPORTED __attribute__((visibility("default")))

EXPORTED void *clGetExtensionFunctionAddress(const char *func_name) {
  return te_clGetExtensionFunctionAddress(func_name);
}

EXPORTED cl_int clIcdGetPlatformIDsKHR(cl_uint num_entries, cl_platform_id *platforms,
                                       cl_uint *num_platforms) {
  return te_clGetPlatformIDs(num_entries, platforms, num_platforms);
}
