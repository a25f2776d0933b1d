/* The helpers that convert between number formats. */
#include "exec/avx512/helpers/real.h"
#include "num/real.h"

double te_widen(te_format format, uint64_t bits) {
  if (format.bytes == 8) return te_double_of(bits);
  const __m128i lane = _mm_cvtsi32_si128((int32_t)(te_is_bfloat(format) ? bits << 16 : bits));
  const __m128 single =
      format.bytes == 2 && !te_is_bfloat(format) ? _mm_cvtph_ps(lane) : _mm_castsi128_ps(lane);
  return _mm_cvtsd_f64(_mm_cvtss_sd(_mm_setzero_pd(), single));
}

/* A float that rounds to the same half as `value` does: cut short, with its last bit set if that lost
 * anything. */
static float round_to_odd(double value) {
  const te_format format = te_format_of(8);
  const uint64_t bits = te_double_bits(value), lost = te_ones(29);
  const uint64_t tiny = te_double_bits(0x1p-100), huge = te_double_bits(0x1p100);
  uint64_t magnitude = bits & ~format.sign;
  if (magnitude && magnitude < format.exponent) {
    magnitude = magnitude < tiny ? tiny : magnitude > huge ? huge : magnitude;
    magnitude = (magnitude & ~lost) | (magnitude & lost ? lost + 1 : 0);
  }
  return (float)te_double_of((bits & format.sign) | magnitude);
}

uint64_t te_round_to(te_format format, double value) {
  if (format.bytes == 8) return te_double_bits(value);
  if (te_is_bfloat(format))
    return te_pack(TILEEMU_BF16, te_unpack(TILEEMU_F64, te_double_bits(value), TE_KEEP_DENORMALS),
                   TE_FLUSH_DENORMALS);
  const __m128i lane = format.bytes == 2
                           ? _mm_cvtps_ph(_mm_set_ss(round_to_odd(value)), _MM_FROUND_CUR_DIRECTION)
                           : _mm_castps_si128(_mm_set_ss((float)value));
  return (uint32_t)_mm_cvtsi128_si32(lane);
}

double te_round_whole(double value, uint32_t mode) {
  const __m128d lane = _mm_set_sd(value);
  switch (mode) {
  case 0:
    return _mm_cvtsd_f64(_mm_round_sd(lane, lane, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC));
  case 1:
    return _mm_cvtsd_f64(_mm_round_sd(lane, lane, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC));
  case 2:
    return _mm_cvtsd_f64(_mm_round_sd(lane, lane, _MM_FROUND_TO_POS_INF | _MM_FROUND_NO_EXC));
  case 3:
    return _mm_cvtsd_f64(_mm_round_sd(lane, lane, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC));
  default:
    return _mm_cvtsd_f64(_mm_round_sd(lane, lane, _MM_FROUND_CUR_DIRECTION | _MM_FROUND_NO_EXC));
  }
}

/* With twice as many lanes as a source has, the last source gives the low half. */
void te_helper_real_to_real(te_vector_call *call) {
  const te_format from = te_format_of(call->op->row.source_element), to = te_format_of(call->op->row.element);
  const uint32_t count = call->op->length / from.bytes;
  TE_EACH_BIT(i, call->active) {
    const uint64_t bits =
        i < count ? te_real_lane(call->last, from, i) : te_real_lane(call->first, from, i - count);
    te_set_result(call, i, te_round_to(to, te_widen(from, bits)));
  }
}

/* A bf16 is only shifted, so its subnormals and signaling NaNs stay. */
void te_helper_widen_chosen(te_vector_call *call) {
  const te_lane_choice choice = call->op->row.variant;
  TE_EACH_BIT(i, call->active) {
    const uint16_t bits = call->last->u16[choice == TE_FIRST_LANE ? 0 : 2 * i + choice];
    if (call->op->row.traits & TE_BFLOAT)
      call->result.u32[i] = (uint32_t)bits << 16;
    else
      call->result.f32[i] = _mm_cvtss_f32(_mm_cvtph_ps(_mm_cvtsi32_si128(bits)));
  }
}

/* What does not fit becomes the nearest integer that does, and a NaN zero. Without saturation, they become
 * all ones if unsigned, and the most negative integer if not. */
static uint64_t to_integer(te_vector_call *call, te_format format, uint64_t bits, uint32_t bytes) {
  const bool is_unsigned = call->op->row.variant & TE_AS_UNSIGNED;
  if (!te_lane_is_nan(format, bits)) {
    const double value = te_widen(format, bits);
    const double whole = te_round_whole(value, call->op->row.variant & TE_TOWARD_ZERO ? 3 : 4);
    const double limit = te_power_of_two((int32_t)(8 * bytes) - !is_unsigned);
    if (whole < limit && whole >= (is_unsigned ? 0 : -limit)) {
      if (te_double_bits(whole) != te_double_bits(value)) call->raised |= TE_MXCSR_INEXACT;
      /* Through the bits, since a compiler may convert on both sides of 2^63 and raise a flag on the unused
       * one. */
      if (whole >= 0x1p63) return te_double_bits(whole) << 11 | UINT64_C(1) << 63;
      return (uint64_t)_mm_cvttsd_si64(_mm_set_sd(whole));
    }
  }
  call->raised |= TE_MXCSR_INVALID;
  const uint64_t least = is_unsigned ? 0 : UINT64_C(1) << (8 * bytes - 1);
  if (!(call->op->row.variant & TE_SATURATING)) return is_unsigned ? UINT64_MAX : least;
  return te_lane_is_nan(format, bits) ? 0 : bits & format.sign ? least : least - 1;
}

void te_helper_real_to_integer(te_vector_call *call) {
  const te_vector_op *op = call->op;
  const te_format format = te_format_in(call, op->row.source_element);
  const uint32_t bytes = op->row.traits & TE_SCALAR ? op->destination.bytes : op->row.element;
  const uint32_t used = op->row.variant & TE_TO_BYTE ? 1 : bytes;
  TE_EACH_BIT(i, call->active)
  te_set_lane(&call->result, bytes, i,
              to_integer(call, format, te_real_lane(call->last, format, i), used) & te_ones(8 * used));
}

static uint64_t from_signed(te_format format, int64_t value) {
  if (format.bytes == 4)
    return (uint32_t)_mm_cvtsi128_si32(_mm_castps_si128(_mm_cvtsi64_ss(_mm_setzero_ps(), value)));
  return te_round_to(format, _mm_cvtsd_f64(_mm_cvtsi64_sd(_mm_setzero_pd(), value)));
}

/* Past 2^63, half the value with a sticky bit rounds alike, and the exponent then goes up by one. Half
 * precision has overflowed long before. */
static uint64_t from_unsigned(te_format format, uint64_t value) {
  if (value <= INT64_MAX) return from_signed(format, (int64_t)value);
  return from_signed(format, (int64_t)(value >> 1 | (value & 1))) +
         (format.bytes == 2 ? 0 : format.fraction + 1);
}

void te_helper_integer_to_real(te_vector_call *call) {
  const te_vector_op *op = call->op;
  const te_format format = te_format_of(op->row.element);
  const uint32_t bytes = op->row.traits & TE_SCALAR ? op->last.bytes : op->row.source_element;
  TE_EACH_BIT(i, call->active) {
    te_set_result(call, i,
                  op->row.variant & TE_AS_UNSIGNED
                      ? from_unsigned(format, te_get_lane(call->last, bytes, i))
                      : from_signed(format, te_signed_lane(call->last, bytes, i)));
  }
}

/* One half of a source, with zero in the lanes that are not active. */
static __m256i active_dwords(const te_vector_call *call, const te_vector *source, uint32_t half) {
  const __m256i bits = _mm256_setr_epi32(1, 2, 4, 8, 16, 32, 64, 128);
  const __m256i active = _mm256_and_si256(_mm256_set1_epi32((int32_t)(call->active >> 8 * half)), bits);
  return _mm256_and_si256(((const __m256i *)source)[half], _mm256_cmpeq_epi32(active, bits));
}

static __m128i to_halves(__m256 singles, uint32_t mode) {
  switch (mode) {
  case 0:
    return _mm256_cvtps_ph(singles, 0);
  case 1:
    return _mm256_cvtps_ph(singles, 1);
  case 2:
    return _mm256_cvtps_ph(singles, 2);
  case 3:
    return _mm256_cvtps_ph(singles, 3);
  default:
    return _mm256_cvtps_ph(singles, 4);
  }
}

void te_helper_to_half(te_vector_call *call) {
  const uint32_t mode = call->op->has_immediate ? call->op->immediate & 7 : 4;
  const __m128i low = to_halves(_mm256_castsi256_ps(active_dwords(call, call->last, 0)), mode);
  const __m128i high = to_halves(_mm256_castsi256_ps(active_dwords(call, call->last, 1)), mode);
  _mm256_store_si256((__m256i *)&call->result, _mm256_set_m128i(high, low));
}

/* Rounds to nearest even and flushes subnormals, whatever MXCSR says. Each result is in a dword of its own.
 */
static __m256i round_to_bf16(__m256i singles) {
  const __m256i magnitude = _mm256_and_si256(singles, _mm256_set1_epi32(INT32_MAX));
  const __m256i odd = _mm256_and_si256(_mm256_srli_epi32(singles, 16), _mm256_set1_epi32(1));
  __m256i rounded = _mm256_add_epi32(singles, _mm256_add_epi32(odd, _mm256_set1_epi32(0x7FFF)));
  rounded = _mm256_blendv_epi8(rounded, _mm256_or_si256(singles, _mm256_set1_epi32(0x00400000)),
                               _mm256_cmpgt_epi32(magnitude, _mm256_set1_epi32(0x7F800000)));
  rounded = _mm256_blendv_epi8(rounded, _mm256_xor_si256(singles, magnitude),
                               _mm256_cmpgt_epi32(_mm256_set1_epi32(0x00800000), magnitude));
  return _mm256_srli_epi32(rounded, 16);
}

static void put_bf16(uint8_t *to, const te_vector *source, uint32_t length) {
  const __m256i *halves = (const __m256i *)source;
  const __m256i words =
      _mm256_permute4x64_epi64(_mm256_packus_epi32(round_to_bf16(halves[0]), round_to_bf16(halves[1])), 0xD8);
  if (length == 64) _mm256_storeu_si256((__m256i *)to, words);
  if (length == 32) _mm_storeu_si128((__m128i *)to, _mm256_castsi256_si128(words));
  if (length == 16) _mm_storel_epi64((__m128i *)to, _mm256_castsi256_si128(words));
}

void te_helper_to_bf16(te_vector_call *call) {
  const uint32_t length = call->op->length;
  put_bf16(call->result.u8, call->last, length);
  if (call->op->first.kind != TE_IN_NONE) put_bf16(call->result.u8 + length / 2, call->first, length);
}

/* The even or the odd half of each dword, as a float. */
static __m256 widen_halves(const te_vector_call *call, __m256i pairs, bool odd) {
  const __m256i words = _mm256_srli_epi32(odd ? pairs : _mm256_slli_epi32(pairs, 16), 16);
  if (call->op->row.traits & TE_BFLOAT) return _mm256_castsi256_ps(_mm256_slli_epi32(words, 16));
  return _mm256_cvtph_ps(_mm_packus_epi32(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1)));
}

/* The odd pair goes first, each step is fused, and MXCSR is neither read nor changed. The form of the FMA is
 * spelled out because it decides which NaN wins. */
void te_helper_dot_halves(te_vector_call *call) {
  const uint32_t saved = _mm_getcsr();
  _mm_setcsr((saved & 0x3F) | TE_MXCSR_MASKS | TE_MXCSR_DAZ | TE_MXCSR_FTZ);
  for (uint32_t half = 0; half < 2; half++) {
    const __m256i a = active_dwords(call, call->first, half), b = active_dwords(call, call->last, half);
    __m256i sum = active_dwords(call, call->old, half);
    __asm__ volatile("vfmadd231ps %2, %1, %0\n\tvfmadd231ps %4, %3, %0"
                     : "+&x"(sum)
                     : "x"(widen_halves(call, a, true)), "x"(widen_halves(call, b, true)),
                       "x"(widen_halves(call, a, false)), "x"(widen_halves(call, b, false)));
    _mm256_store_si256((__m256i *)&call->result + half, sum);
  }
  _mm_setcsr(saved);
}
