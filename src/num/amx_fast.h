/* What the vector backends of the AMX multiplies share. */
#ifndef TE_NUM_AMX_FAST_H
#define TE_NUM_AMX_FAST_H

#include "num/amx.h"

#define UNROLL _Pragma("GCC unroll 16")

/* Nearest-even with exceptions masked; FTZ and DAZ make an x86 host's FMA the tile unit's. */
enum { TE_MXCSR_IEEE = 0x1F80, TE_MXCSR_DAZ = 0x40, TE_MXCSR_FTZ = 0x8000 };

/* The AVX-512 backend leaves some multiplies to the AVX2 one, so its tags for a widened tile start here. */
enum { TE_FIRST_AVX512_FORM = 16 };

/* Notes a load, and guesses where the tile's next one will be: a kernel walks through memory in even steps.
 */
static inline uintptr_t te_amx_next_source(te_widened *wide, const uint8_t *from) {
  const uintptr_t here = (uintptr_t)from, step = here - wide->last_source;
  const uintptr_t next = step == wide->last_step ? here + step : here;
  wide->last_source = here;
  wide->last_step = step;
  return next;
}

/* Stores `count` rows of host results from `first` on into C, where some may be NaN. Hosts and compilers
 * differ in which NaN wins, so each is computed again by the reference; one outside C's shape comes from
 * infinity times padding, and is dropped. */
void te_amx_store_mending(const te_amx_product *product, uint32_t first, uint32_t count,
                          const te_row *results);

/* The AVX2 backend's fp8 multiply. MXCSR must be set to nearest-even and flush-to-zero, without DAZ. */
te_amx_multiply_fn te_amx_fp8_avx2;

#endif
