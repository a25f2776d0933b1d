/* The AVX2 backend on a CPU with AVX-VNNI, which multiplies bytes without widening them. */
#include "num/dpas.h"

#if defined(__x86_64__)
#define TE_VECTOR_BYTES 32
#include "num/x86/vnni.h"

TARGET void te_amx_multiply_avx_vnni(const te_amx_product *product) {
  if (product->math == TE_MATH_INT8)
    multiply_byte_tiles(product);
  else
    te_amx_multiply_avx2(product);
}

TARGET void te_dpas_avx_vnni(const te_dpas_product *product, uint8_t *d) {
  if (is_of_bytes(product))
    multiply_byte_registers(product, d);
  else
    te_dpas_avx2(product, d);
}
#endif
