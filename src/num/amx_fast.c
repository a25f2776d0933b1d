/* What the vector backends of the AMX multiplies share. */
#include "num/amx_fast.h"

static bool is_nan(uint32_t bits) {
  return (bits & 0x7FFFFFFF) > 0x7F800000;
}

void te_amx_store_mending(const te_amx_product *product, uint32_t first, uint32_t count,
                          const te_row *results) {
  for (uint32_t row = first; row < first + count && row < product->rows; row++)
    for (uint32_t column = 0; column < product->columns; column++) {
      uint32_t *c = &product->c->rows[row].dwords[column];
      const uint32_t result = results[row - first].dwords[column];
      if (!is_nan(result)) {
        *c = result;
      } else if (is_nan(*c)) {
        /* A NaN in C always wins, so a long accumulation pays for the reference only once. */
        *c = product->math == TE_MATH_FP8 ? 0xFFC00000 : *c | 0x00400000;
      } else {
        *c = te_amx_element(product, row, column);
      }
    }
}
