/* Seeded multiply operands, aimed at where implementations part: Gaussian data never shows a missing flush.
 */
#ifndef TE_SELFTEST_CASES_H
#define TE_SELFTEST_CASES_H

#include "core/machine.h"

typedef enum te_aim {
  TE_AIM_ORDINARY, /* near 1, where only the order of the sum matters */
  TE_AIM_ANY_BITS,
  TE_AIM_UNDERFLOW, /* sums round the smallest normal */
  TE_AIM_BOUNDARY,  /* the smallest normal, less about half an ulp */
  TE_AIM_OVERFLOW,
  TE_AIM_ZEROS,      /* signed zeros and denormals */
  TE_AIM_NANS,       /* payloads, infinities and zeros, close together */
  TE_AIM_CANCELLING, /* a few values of either sign, large and small */
  TE_AIM_COUNT
} te_aim;

typedef struct te_amx_case {
  te_tile c, a, b;
  uint32_t rows, columns, depth;
} te_amx_case;

/* One element of a factor, or with `accumulator` of C. */
uint64_t te_aimed_element(tileemu_type type, te_aim aim, bool accumulator, uint64_t *random);

/* Operands for a multiply, zero outside their shapes. One case in eight has full tiles. */
void te_make_amx_case(tileemu_opcode opcode, te_aim aim, uint64_t *random, te_amx_case *made);

/* C, A and B as tmm0 to tmm2. */
te_tile_config te_amx_case_config(const te_amx_case *operands);

#endif
