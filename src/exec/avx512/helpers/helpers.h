/* The helpers: instructions written in C, and what they are handed. All of them need AVX2. */
#ifndef TE_EXEC_AVX512_HELPERS_HELPERS_H
#define TE_EXEC_AVX512_HELPERS_HELPERS_H

#include "exec/avx512/op.h"
#include "num/amx_fast.h"

struct te_vector_call {
  te_vector result; /* zero on entry; for a mask or general destination, its first qword */
  const te_vector_op *op;
  const te_vector *first, *last, *old; /* `old` is the destination */
  uint64_t active;                     /* the lanes that will be written */
  te_avx512_registers *registers;
  uint32_t raised; /* MXCSR flags, besides those that the host raises */
};

enum {
  TE_MXCSR_INVALID = 1 << 0,
  TE_MXCSR_DIVIDE = 1 << 2,
  TE_MXCSR_INEXACT = 1 << 5,
  TE_MXCSR_MASKS = 0x3F << 7,
  TE_MXCSR_ROUNDING_SHIFT = 13,
  TE_MXCSR_ROUNDING = 3 << TE_MXCSR_ROUNDING_SHIFT
};

/* What the entry stubs call, with the program's registers all in the state. */
void te_avx512_perform(te_avx512_state *state, const te_vector_op *past_op);
void te_avx512_enter_ymm(void);
void te_avx512_enter_zmm(void);

/* Where the memory operand starts; for a gather, without the index. */
uint64_t te_effective_address(const te_avx512_registers *registers, const te_vector_op *op, int64_t index);

/* The variants. */
typedef enum te_permute { TE_PERMUTE_ONE, TE_PERMUTE_OVER_INDEX, TE_PERMUTE_OVER_TABLE } te_permute;
typedef enum te_narrowing { TE_TRUNCATE, TE_SATURATE_SIGNED, TE_SATURATE_UNSIGNED } te_narrowing;
typedef enum te_aes_round {
  TE_AES_ENCRYPT,
  TE_AES_ENCRYPT_LAST,
  TE_AES_DECRYPT,
  TE_AES_DECRYPT_LAST
} te_aes_round;
typedef enum te_arithmetic {
  TE_ADD,
  TE_SUBTRACT,
  TE_MULTIPLY,
  TE_QUOTIENT,
  TE_ROOT,
  TE_MINIMUM,
  TE_MAXIMUM
} te_arithmetic;
typedef enum te_lane_choice { TE_EVEN_LANES, TE_ODD_LANES, TE_FIRST_LANE } te_lane_choice;
enum { TE_SATURATING = 4 }; /* with any of the next three */
enum { TE_AS_UNSIGNED = 1, TE_TOWARD_ZERO = 2, TE_TO_BYTE = 8 };
enum { TE_FIRST_UNSIGNED = 1, TE_LAST_UNSIGNED = 2 };
enum { TE_E4M3 = 1, TE_BIASED = 2 };
enum { TE_SIGNALS = 1 /* on a quiet NaN too */, TE_ALL_FLAGS = 2 };
enum { TE_CONJUGATE = 1, TE_ADDS_OLD = 2 };
enum { TE_RIGHT = 1 };
enum {
  TE_ORDER_132 = 0,
  TE_ORDER_213 = 1,
  TE_ORDER_231 = 2,
  TE_NEGATE_PRODUCT = 4,
  TE_SUBTRACT_EVEN = 8,
  TE_SUBTRACT_ODD = 16
};

typedef enum te_relation { TE_UNORDERED, TE_LESS, TE_EQUAL, TE_GREATER } te_relation;

/* Those of VCOMX, by which one condition tells each relation from the other three. */
static inline uint32_t te_all_flags_of(te_relation relation) {
  static const uint16_t flags[] = {TE_OF | TE_SF | TE_PF | TE_CF, TE_OF | TE_CF, TE_OF | TE_SF | TE_ZF, 0};
  return flags[relation];
}

/* rearrange.c */
te_helper_fn te_helper_move, te_helper_extract, te_helper_permute, te_helper_compress, te_helper_expand,
    te_helper_gather, te_helper_scatter, te_helper_broadcast_mask, te_helper_conflict, te_helper_multishift,
    te_helper_shuffle_bits, te_helper_block_differences, te_helper_sliding_differences;

/* integer.c */
te_helper_fn te_helper_narrow, te_helper_absolute, te_helper_minimum, te_helper_maximum, te_helper_multiply,
    te_helper_shift, te_helper_shift_signed, te_helper_rotate, te_helper_funnel, te_helper_leading_zeros,
    te_helper_population, te_helper_multiply52, te_helper_dot_bytes, te_helper_dot_words,
    te_helper_field_multiply, te_helper_affine, te_helper_aes, te_helper_carryless;

/* convert.c */
te_helper_fn te_helper_real_to_real, te_helper_real_to_integer, te_helper_integer_to_real, te_helper_to_half,
    te_helper_to_bf16, te_helper_widen_chosen, te_helper_dot_halves;

/* fp8.c */
te_helper_fn te_helper_to_fp8, te_helper_from_fp8;

/* crypto.c */
te_helper_fn te_helper_sha512_rounds, te_helper_sha512_schedule, te_helper_sm3_rounds, te_helper_sm3_schedule,
    te_helper_sm4_rounds;

/* floating.c */
te_helper_fn te_helper_round_scaled, te_helper_reduce, te_helper_scale, te_helper_exponent,
    te_helper_mantissa, te_helper_range, te_helper_extremum, te_helper_fix_up, te_helper_classify,
    te_helper_reciprocal, te_helper_reciprocal_root;

/* half.c */
te_helper_fn te_helper_half_arithmetic, te_helper_half_fused, te_helper_half_complex, te_helper_half_compare,
    te_helper_order;

static inline uint64_t te_ones(uint32_t count) {
  return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

static inline uint64_t te_get_lane(const te_vector *vector, uint32_t element, uint32_t lane) {
  if (element == 1) return vector->u8[lane];
  if (element == 2) return vector->u16[lane];
  return element == 4 ? vector->u32[lane] : vector->u64[lane];
}

static inline int64_t te_signed_lane(const te_vector *vector, uint32_t element, uint32_t lane) {
  const uint32_t unused = 64 - 8 * element;
  return (int64_t)(te_get_lane(vector, element, lane) << unused) >> unused;
}

static inline void te_set_lane(te_vector *vector, uint32_t element, uint32_t lane, uint64_t value) {
  if (element == 1) vector->u8[lane] = (uint8_t)value;
  if (element == 2) vector->u16[lane] = (uint16_t)value;
  if (element == 4) vector->u32[lane] = (uint32_t)value;
  if (element == 8) vector->u64[lane] = value;
}

static inline void te_set_result(te_vector_call *call, uint32_t lane, uint64_t value) {
  te_set_lane(&call->result, call->op->row.element, lane, value);
}

/* Runs its statement for the number of each set bit, lowest first. */
#define TE_EACH_BIT(bit, bits)                                                                               \
  for (uint64_t bit##_rest = (bits), bit; bit##_rest && ((bit) = __builtin_ctzll(bit##_rest), true);         \
       bit##_rest &= bit##_rest - 1)

#endif
