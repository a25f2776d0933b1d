/* Fuzzes what reads a SPIR-V module before the translator does. */
#include "kernel/source/spirv.h"
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const te_blob module = {(char *)data, size};
  te_spec_constant constant = {.id = 7, .size = 4, .bits = UINT64_MAX};
  te_spirv_spec_constant_size(&module, constant.id, &constant.size);
  te_error error;
  te_blob copy;
  if (!te_spirv_check("fuzz", &module, &error) ||
      !te_spirv_specialize("fuzz", &module, &constant, 1, &copy, &error))
    return 0;
  if (!te_spirv_check("fuzz", &copy, &error)) abort();
  free(copy.bytes);
  return 0;
}
