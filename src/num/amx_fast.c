/* What the vector backends of the AMX multiplies share. */
#include "num/amx_fast.h"

void te_amx_narrow(te_tile *tile, te_widened *wide) {
#if defined(__x86_64__)
  (wide->form >= TE_FIRST_AVX512_FORM ? te_amx_narrow_avx512 : te_amx_narrow_avx2)(tile, wide);
#endif
  (void)tile;
  wide->is_sole = false;
}

static bool is_nan(uint32_t bits) {
  return (bits & 0x7FFFFFFF) > 0x7F800000;
}

/* A NaN factor of the even chain, and the result that it gives. */
typedef struct winner {
  uint32_t factor, result;
} winner;

/* A NaN factor replaces its chain's sum, and the even chain beats the odd one. So the last NaN among the even
 * factors settles an element alone, which keeps rows that are full of one NaN fast. */
static bool find_winner(const te_amx_product *product, uint32_t row, uint32_t column, winner *last) {
  const uint32_t infinity = product->a_type == TILEEMU_BF16 ? 0x7F80 : 0x7C00;
  for (uint32_t k = product->depth; product->math == TE_MATH_PAIRS && k-- > 0;) {
    const uint32_t a = product->a->rows[row].dwords[k], b = product->b->rows[k].dwords[column];
    const uint32_t factor = ((a & 0x7FFF) > infinity ? a : b) & 0xFFFF;
    if ((factor & 0x7FFF) <= infinity) continue;
    if (factor != last->factor)
      *last = (winner){factor, te_amx_fma(te_amx_chain_factors(product, a, b, 0), 0)};
    return true;
  }
  return false;
}

void te_amx_store_mending(const te_amx_product *product, uint32_t first, uint32_t count,
                          const te_row *results) {
  winner last = {0};
  te_amx_settle_factors(product);
  for (uint32_t row = first; row < first + count && row < product->rows; row++)
    for (uint32_t column = 0; column < product->columns; column++) {
      uint32_t *c = &product->c->rows[row].dwords[column];
      const uint32_t result = results[row - first].dwords[column];
      if (!is_nan(result)) {
        *c = result;
      } else if (is_nan(*c)) {
        /* A NaN in C always wins, so a long accumulation pays for the reference only once. */
        *c |= 0x00400000;
      } else {
        *c = find_winner(product, row, column, &last) ? last.result : te_amx_element(product, row, column);
      }
    }
}
