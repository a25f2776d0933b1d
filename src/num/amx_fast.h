/* What the vector backends of the AMX multiplies share. */
#ifndef TE_NUM_AMX_FAST_H
#define TE_NUM_AMX_FAST_H

#include "num/amx.h"

#define UNROLL _Pragma("GCC unroll 16")

/* The AVX-512 backend leaves some multiplies to the AVX2 one, so their tags for a widened tile differ. */
enum { TE_FIRST_AVX512_FORM = 16, TE_FIRST_FP8_FORM = 32 };

static inline void te_amx_settle_factors(const te_amx_product *product) {
  te_amx_settle(product->a, product->wide_a);
  te_amx_settle(product->b, product->wide_b);
}

/* Stores `count` rows of host results from `first` on into C, where some may be NaN. Hosts and compilers
 * differ in which NaN wins, so each is computed again by the reference; one outside C's shape comes from
 * infinity times padding, and is dropped. */
void te_amx_store_mending(const te_amx_product *product, uint32_t first, uint32_t count,
                          const te_row *results);

#if defined(__x86_64__)
/* A vector instruction with its operands in this order, which a compiler would be free to swap. */
#define TE_IN_ORDER(mnemonic, x, y)                                                                          \
  __extension__({                                                                                            \
    __typeof__((x) + (y)) in_order;                                                                          \
    __asm__ volatile(mnemonic " %2, %1, %0" : "=v"(in_order) : "v"(x), "v"(y));                              \
    in_order;                                                                                                \
  })

void te_amx_narrow_avx2(te_tile *tile, const te_widened *wide);
void te_amx_narrow_avx512(te_tile *tile, const te_widened *wide);

/* The same as te_amx_store_mending but in vectors, for results whose every operation had its operands in the
 * reference's order. */
void te_amx_store_nans(const te_amx_product *product, uint32_t first, uint32_t count, const te_row *results);

/* Computes again, in that order, each row of bf16 results that has a NaN where C has none. */
void te_amx_redo_new_nans(const te_amx_product *product, uint32_t first, uint32_t count, te_row *results);
#endif

#endif
