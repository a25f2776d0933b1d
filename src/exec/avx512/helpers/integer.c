/* The helpers for integer arithmetic that AVX2 lacks. */
#include "exec/avx512/helpers/helpers.h"
#include <immintrin.h>

static int64_t clamp(int64_t value, int64_t low, int64_t high) {
  return value < low ? low : value > high ? high : value;
}

static int64_t saturate(int64_t value, uint32_t bytes) {
  const int64_t high = (int64_t)te_ones(8 * bytes - 1);
  return clamp(value, -high - 1, high);
}

/* Eight dwords made to fit `bytes`, and zero-extended. */
static __m256i fit_dwords(__m256i lanes, te_narrowing narrowing, uint32_t bytes) {
  const int32_t all = (int32_t)te_ones(8 * bytes);
  if (narrowing == TE_SATURATE_UNSIGNED) return _mm256_min_epu32(lanes, _mm256_set1_epi32(all));
  if (narrowing == TE_SATURATE_SIGNED)
    lanes =
        _mm256_min_epi32(_mm256_max_epi32(lanes, _mm256_set1_epi32(~(all / 2))), _mm256_set1_epi32(all / 2));
  return _mm256_and_si256(lanes, _mm256_set1_epi32(all));
}

/* Every quantizing kernel ends with this form. */
static void narrow_sixteen_dwords(te_vector_call *call) {
  const te_vector_row *row = &call->op->row;
  const __m256i *source = (const __m256i *)call->last;
  __m256i packed =
      _mm256_permute4x64_epi64(_mm256_packus_epi32(fit_dwords(source[0], row->variant, row->element),
                                                   fit_dwords(source[1], row->variant, row->element)),
                               0xD8);
  if (row->element == 1)
    packed = _mm256_permute4x64_epi64(_mm256_packus_epi16(packed, _mm256_setzero_si256()), 0xD8);
  _mm256_store_si256((__m256i *)&call->result, packed);
}

void te_helper_narrow(te_vector_call *call) {
  const te_vector_row *row = &call->op->row;
  if (row->source_element == 4 && call->op->lanes == 16) {
    narrow_sixteen_dwords(call);
    return;
  }
  const uint64_t largest = te_ones(8 * row->element);
  TE_EACH_BIT(i, call->active) {
    uint64_t value = te_get_lane(call->last, row->source_element, i);
    if (row->variant == TE_SATURATE_UNSIGNED && value > largest) value = largest;
    if (row->variant == TE_SATURATE_SIGNED)
      value = (uint64_t)saturate(te_signed_lane(call->last, row->source_element, i), row->element);
    te_set_result(call, i, value);
  }
}

/* The next four are for qwords: AVX2 has the narrower ones. */
void te_helper_absolute(te_vector_call *call) {
  TE_EACH_BIT(i, call->active)
  call->result.u64[i] = call->last->s64[i] < 0 ? -call->last->u64[i] : call->last->u64[i];
}

static bool first_is_less(const te_vector_call *call, uint32_t lane) {
  if (call->op->row.variant & TE_AS_UNSIGNED) return call->first->u64[lane] < call->last->u64[lane];
  return call->first->s64[lane] < call->last->s64[lane];
}

void te_helper_minimum(te_vector_call *call) {
  TE_EACH_BIT(i, call->active)
  call->result.u64[i] = (first_is_less(call, i) ? call->first : call->last)->u64[i];
}

void te_helper_maximum(te_vector_call *call) {
  TE_EACH_BIT(i, call->active)
  call->result.u64[i] = (first_is_less(call, i) ? call->last : call->first)->u64[i];
}

void te_helper_multiply(te_vector_call *call) {
  TE_EACH_BIT(i, call->active) call->result.u64[i] = call->first->u64[i] * call->last->u64[i];
}

/* What a shift or rotation moves, and how far. */
static const te_vector *shifted(const te_vector_call *call) {
  return call->op->has_immediate ? call->last : call->first;
}

static uint64_t shift_count(const te_vector_call *call, uint32_t lane) {
  const te_vector_op *op = call->op;
  if (op->has_immediate) return op->immediate;
  return op->row.traits & TE_SHIFT ? call->last->u64[0] : te_get_lane(call->last, op->row.element, lane);
}

void te_helper_shift(te_vector_call *call) {
  const uint32_t element = call->op->row.element;
  TE_EACH_BIT(i, call->active) {
    const uint64_t value = te_get_lane(shifted(call), element, i), count = shift_count(call, i);
    if (count < 8 * element)
      te_set_result(call, i, call->op->row.variant & TE_RIGHT ? value >> count : value << count);
  }
}

void te_helper_shift_signed(te_vector_call *call) {
  TE_EACH_BIT(i, call->active) {
    const int64_t value = te_signed_lane(shifted(call), call->op->row.element, i);
    const uint64_t count = shift_count(call, i);
    te_set_result(call, i, (uint64_t)(value >> (count < 63 ? count : 63)));
  }
}

/* Shifts `value`, filling the gap from `filler`. */
static uint64_t funnel(const te_vector_row *row, uint64_t value, uint64_t filler, uint64_t count) {
  const uint32_t bits = 8 * row->element;
  count &= bits - 1;
  if (!count) return value;
  return row->variant & TE_RIGHT ? value >> count | filler << (bits - count)
                                 : value << count | filler >> (bits - count);
}

void te_helper_rotate(te_vector_call *call) {
  TE_EACH_BIT(i, call->active) {
    const uint64_t value = te_get_lane(shifted(call), call->op->row.element, i);
    te_set_result(call, i, funnel(&call->op->row, value, value, shift_count(call, i)));
  }
}

void te_helper_funnel(te_vector_call *call) {
  const te_vector_row *row = &call->op->row;
  const te_vector *values = call->op->has_immediate ? call->first : call->old;
  const te_vector *fillers = call->op->has_immediate ? call->last : call->first;
  TE_EACH_BIT(i, call->active) {
    const uint64_t value = te_get_lane(values, row->element, i),
                   filler = te_get_lane(fillers, row->element, i);
    te_set_result(call, i, funnel(row, value, filler, shift_count(call, i)));
  }
}

void te_helper_leading_zeros(te_vector_call *call) {
  const uint32_t element = call->op->row.element;
  TE_EACH_BIT(i, call->active) {
    const uint64_t value = te_get_lane(call->last, element, i);
    te_set_result(call, i, 8 * element - (value ? 64 - (uint32_t)__builtin_clzll(value) : 0));
  }
}

void te_helper_population(te_vector_call *call) {
  TE_EACH_BIT(i, call->active)
  te_set_result(call, i, (uint64_t)__builtin_popcountll(te_get_lane(call->last, call->op->row.element, i)));
}

/* The variant is the product's first bit that is used. */
void te_helper_multiply52(te_vector_call *call) {
  const uint64_t low = te_ones(52);
  TE_EACH_BIT(i, call->active) {
    const unsigned __int128 product =
        (unsigned __int128)(call->first->u64[i] & low) * (call->last->u64[i] & low);
    call->result.u64[i] = call->old->u64[i] + ((uint64_t)(product >> call->op->row.variant) & low);
  }
}

static inline int64_t factor(const te_vector *vector, uint32_t bytes, uint32_t index, bool is_unsigned) {
  return is_unsigned ? (int64_t)te_get_lane(vector, bytes, index) : te_signed_lane(vector, bytes, index);
}

/* The sum is unsigned if both factors are. */
static inline void dot(te_vector_call *call, uint32_t bytes) {
  const uint32_t variant = call->op->row.variant, count = 4 / bytes;
  const bool is_unsigned = (variant & TE_FIRST_UNSIGNED) && (variant & TE_LAST_UNSIGNED);
  TE_EACH_BIT(i, call->active) {
    int64_t sum = factor(call->old, 4, i, is_unsigned);
    for (uint32_t j = count * i; j < count * i + count; j++)
      sum += factor(call->first, bytes, j, variant & TE_FIRST_UNSIGNED) *
             factor(call->last, bytes, j, variant & TE_LAST_UNSIGNED);
    if (variant & TE_SATURATING) sum = is_unsigned ? clamp(sum, 0, UINT32_MAX) : saturate(sum, 4);
    call->result.u32[i] = (uint32_t)sum;
  }
}

void te_helper_dot_bytes(te_vector_call *call) {
  dot(call, 1);
}

void te_helper_dot_words(te_vector_call *call) {
  dot(call, 2);
}

/* In GF(2^8) modulo x^8 + x^4 + x^3 + x + 1. */
static uint8_t field_product(uint32_t a, uint32_t b) {
  uint32_t product = 0;
  for (; b; b >>= 1, a = a << 1 ^ (a & 0x80 ? 0x11B : 0))
    if (b & 1) product ^= a;
  return (uint8_t)product;
}

/* x^254, which also gives the 0 that is asked for at 0. */
static uint8_t field_inverse(uint8_t x) {
  uint8_t inverse = 1;
  for (uint32_t i = 0; i < 7; i++) {
    x = field_product(x, x);
    inverse = field_product(inverse, x);
  }
  return inverse;
}

void te_helper_field_multiply(te_vector_call *call) {
  TE_EACH_BIT(i, call->active) call->result.u8[i] = field_product(call->first->u8[i], call->last->u8[i]);
}

/* The variant is whether each byte is inverted first. Bit n is the parity of the byte and row 7 - n. */
void te_helper_affine(te_vector_call *call) {
  const uint64_t each_byte = 0x0101010101010101;
  TE_EACH_BIT(i, call->active) {
    const uint8_t x = call->op->row.variant ? field_inverse(call->first->u8[i]) : call->first->u8[i];
    uint64_t parities = call->last->u64[i / 8] & x * each_byte;
    for (uint32_t step = 4; step; step /= 2) parities ^= parities >> step;
    call->result.u8[i] = (uint8_t)((parities & each_byte) * 0x8040201008040201 >> 56) ^ call->op->immediate;
  }
}

__attribute__((target("aes"))) void te_helper_aes(te_vector_call *call) {
  for (uint32_t i = 0; i < call->op->length / 16U; i++) {
    const __m128i block = ((const __m128i *)call->first)[i], key = ((const __m128i *)call->last)[i];
    const te_aes_round round = call->op->row.variant;
    ((__m128i *)&call->result)[i] = round == TE_AES_ENCRYPT        ? _mm_aesenc_si128(block, key)
                                    : round == TE_AES_ENCRYPT_LAST ? _mm_aesenclast_si128(block, key)
                                    : round == TE_AES_DECRYPT      ? _mm_aesdec_si128(block, key)
                                                                   : _mm_aesdeclast_si128(block, key);
  }
}

__attribute__((target("pclmul"))) void te_helper_carryless(te_vector_call *call) {
  for (uint32_t i = 0; i < call->op->length / 16U; i++) {
    const __m128i a = _mm_cvtsi64_si128(call->first->s64[2 * i + (call->op->immediate & 1)]);
    const __m128i b = _mm_cvtsi64_si128(call->last->s64[2 * i + (call->op->immediate >> 4 & 1)]);
    ((__m128i *)&call->result)[i] = _mm_clmulepi64_si128(a, b, 0);
  }
}
