/* Floating point in integer arithmetic: one unpacked form, and one rounding routine for every format. */
#ifndef TE_NUM_REAL_H
#define TE_NUM_REAL_H

#include "num/type.h"

__extension__ typedef __int128 te_int128;
__extension__ typedef unsigned __int128 te_uint128;

typedef enum te_real_kind { TE_ZERO, TE_FINITE, TE_INFINITE, TE_NAN } te_real_kind;

/* A finite value is significand * 2^exponent. A NaN keeps its fraction at the top of `significand`.
 * An inexact value has its lowest bit set, at least two places below any later rounding point. */
typedef struct te_real {
  te_real_kind kind;
  bool negative;
  int32_t exponent;
  uint64_t significand;
} te_real;

typedef enum te_denormals {
  TE_KEEP_DENORMALS,
  TE_FLUSH_DENORMALS /* to a zero of the same sign; a result is judged after rounding, as on x86 */
} te_denormals;

te_real te_unpack(tileemu_type type, uint64_t bits, te_denormals denormals);

/* Rounds to nearest-even. A NaN comes out quiet. Overflow gives infinity, or else NaN. */
uint64_t te_pack(tileemu_type type, te_real value, te_denormals denormals);

/* value * 2^exponent, ready to be packed. Zero is +0. */
te_real te_real_from_integer(te_int128 value, int32_t exponent);

/* The exact product of two values of at most 24 significant bits each. In both functions the first NaN
 * operand wins, and an invalid operation gives x86's default NaN. */
te_real te_real_multiply(te_real a, te_real b);

/* The sum of two values of at most 48 significant bits each, ready to be packed to 32 bits or fewer. */
te_real te_real_add(te_real a, te_real b);

/* Any element to the float type `to`, by value. */
uint64_t te_convert(tileemu_type to, tileemu_type from, uint64_t bits);
bool te_is_nan(tileemu_type type, uint64_t bits);

/* Any element as a double, for display. Exact but for integers over 53 bits. */
double te_to_double(tileemu_type type, uint64_t bits);

#endif
