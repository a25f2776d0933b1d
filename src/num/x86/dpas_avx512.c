/* DPAS with AVX-512: a register is one vector. Integers narrower than a byte are left to AVX2. */
#include "num/dpas.h"

#if defined(__x86_64__)
#define TE_VECTOR_BYTES 64
#include "num/x86/dpas_floats.h"
#include "num/x86/vnni.h"

TARGET void te_dpas_avx512(const te_dpas_product *product, uint8_t *d) {
  if (te_types[product->a_type].type_class == TE_FLOAT)
    multiply_floats(product, d);
  else if (is_of_bytes(product))
    multiply_byte_registers(product, d);
  else
    te_dpas_avx2(product, d);
}
#endif
