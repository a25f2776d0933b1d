/* What the vector backends of the AMX multiplies share. */
#ifndef TE_NUM_AMX_FAST_H
#define TE_NUM_AMX_FAST_H

#include "num/amx.h"

/* Stores `count` rows of host results from `first` on into C, where some may be NaN. Hosts and compilers
 * differ in which NaN wins, so each is computed again by the reference; one outside C's shape comes from
 * infinity times padding, and is dropped. */
void te_amx_store_mending(const te_amx_product *product, uint32_t first, uint32_t count,
                          const te_row *results);

/* The AVX2 backend's fp8 multiply. MXCSR must be set to nearest-even and flush-to-zero, without DAZ. */
te_amx_multiply_fn te_amx_fp8_avx2;

#endif
