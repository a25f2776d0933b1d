/* The helpers for arithmetic on FP16 and bf16, and for the comparisons that set flags. A double is so much
 * wider that rounding to it first changes nothing, but in a fused sum of bf16. */
#include "exec/avx512/helpers/real.h"
#include "num/real.h"

/* If any of the values is a NaN, the first such is the result. */
static bool pick_nan(te_vector_call *call, te_format format, const uint64_t *values, uint32_t count,
                     uint64_t *result) {
  bool found = false;
  for (uint32_t i = count; i-- > 0;) {
    if (!te_lane_is_nan(format, values[i])) continue;
    *result = te_pass_nan(call, format, values[i]);
    found = true;
  }
  return found;
}

static uint64_t arithmetic(te_vector_call *call, te_format format, te_arithmetic operation, uint64_t a,
                           uint64_t b) {
  uint64_t nan = 0;
  if (operation == TE_ROOT) a = b;
  const bool unordered = pick_nan(call, format, (const uint64_t[]){a, b}, 2, &nan);
  if (unordered && operation != TE_MINIMUM && operation != TE_MAXIMUM) return nan;
  if (unordered) {
    call->raised |= TE_MXCSR_INVALID;
    return b;
  }
  const double x = te_widen(format, a), y = te_widen(format, b);
  switch (operation) {
  case TE_MINIMUM:
    return x < y ? a : b;
  case TE_MAXIMUM:
    return x > y ? a : b;
  case TE_ADD:
    return te_round_to(format, x + y);
  case TE_SUBTRACT:
    return te_round_to(format, x - y);
  case TE_MULTIPLY:
    return te_round_to(format, x * y);
  case TE_QUOTIENT:
    return te_round_to(format, x / y);
  default:
    return te_round_to(format, _mm_cvtsd_f64(_mm_sqrt_sd(_mm_setzero_pd(), _mm_set_sd(y))));
  }
}

void te_helper_half_arithmetic(te_vector_call *call) {
  const te_format format = te_format_in(call, 2);
  TE_EACH_BIT(i, call->active)
  te_set_result(call, i,
                arithmetic(call, format, call->op->row.variant, te_real_lane(call->first, format, i),
                           te_real_lane(call->last, format, i)));
}

/* terms[0] * terms[1] + terms[2], with either side negated. */
static uint64_t fuse(te_vector_call *call, te_format format, const uint64_t terms[3], bool negates,
                     bool subtracts) {
  uint64_t nan = 0;
  if (pick_nan(call, format, terms, 3, &nan)) return nan;
  const uint64_t a = terms[0] ^ (negates ? format.sign : 0), b = terms[1],
                 c = terms[2] ^ (subtracts ? format.sign : 0);
  if (!te_is_bfloat(format))
    return te_round_to(format, te_widen(format, a) * te_widen(format, b) + te_widen(format, c));
  const te_real product = te_real_multiply(te_unpack(TILEEMU_BF16, a, TE_FLUSH_DENORMALS),
                                           te_unpack(TILEEMU_BF16, b, TE_FLUSH_DENORMALS));
  return te_pack(TILEEMU_BF16, te_real_add(product, te_unpack(TILEEMU_BF16, c, TE_FLUSH_DENORMALS)),
                 TE_FLUSH_DENORMALS);
}

void te_helper_half_fused(te_vector_call *call) {
  static const uint8_t orders[][3] = {
      [TE_ORDER_132] = {0, 2, 1}, [TE_ORDER_213] = {1, 0, 2}, [TE_ORDER_231] = {1, 2, 0}};
  const uint32_t variant = call->op->row.variant;
  const uint8_t *order = orders[variant & 3];
  TE_EACH_BIT(i, call->active) {
    const uint64_t operands[] = {call->old->u16[i], call->first->u16[i], call->last->u16[i]};
    const uint64_t terms[] = {operands[order[0]], operands[order[1]], operands[order[2]]};
    te_set_result(call, i,
                  fuse(call, te_format_in(call, 2), terms, variant & TE_NEGATE_PRODUCT,
                       variant & (i % 2 ? TE_SUBTRACT_ODD : TE_SUBTRACT_EVEN)));
  }
}

/* Each part is rounded twice: after the product with the last source's real part, and after the other. */
void te_helper_half_complex(te_vector_call *call) {
  const te_format format = te_format_of(2);
  const uint32_t variant = call->op->row.variant;
  TE_EACH_BIT(i, call->active) {
    const uint16_t *a = call->first->u16 + 2 * i, *b = call->last->u16 + 2 * i;
    for (uint32_t part = 0; part < 2; part++) {
      const uint64_t sum =
          variant & TE_ADDS_OLD
              ? fuse(call, format, (const uint64_t[]){a[part], b[0], call->old->u16[2 * i + part]}, false,
                     false)
              : arithmetic(call, format, TE_MULTIPLY, a[part], b[0]);
      call->result.u16[2 * i + part] = (uint16_t)fuse(call, format, (const uint64_t[]){a[!part], b[1], sum},
                                                      part == (variant & TE_CONJUGATE), false);
    }
  }
}

static te_relation relate(te_vector_call *call, uint32_t lane, bool quiet_nan_signals) {
  const te_format format = te_format_in(call, call->op->row.element);
  const uint64_t values[] = {te_real_lane(call->first, format, lane), te_real_lane(call->last, format, lane)};
  uint64_t nan;
  if (pick_nan(call, format, values, 2, &nan)) {
    if (quiet_nan_signals) call->raised |= TE_MXCSR_INVALID;
    return TE_UNORDERED;
  }
  const double x = te_widen(format, values[0]), y = te_widen(format, values[1]);
  return x < y ? TE_LESS : x > y ? TE_GREATER : TE_EQUAL;
}

/* Of a predicate's bits, the low two choose a relation, and the others negate it, flip its answer for NaNs,
 * and flip whether quiet NaNs signal. */
void te_helper_half_compare(te_vector_call *call) {
  static const uint8_t basic[] = {1 << TE_EQUAL, 1 << TE_LESS, 1 << TE_LESS | 1 << TE_EQUAL,
                                  1 << TE_UNORDERED};
  const uint32_t predicate = call->op->immediate, kind = predicate & 3;
  const uint32_t holds = basic[kind] ^ (predicate & 4 ? 15 : 0) ^ (predicate & 8 ? 1 << TE_UNORDERED : 0);
  const bool signals = (kind == 1 || kind == 2) != ((predicate & 16) != 0);
  TE_EACH_BIT(i, call->active) call->result.u64[0] |= (uint64_t)(holds >> relate(call, i, signals) & 1) << i;
}

void te_helper_order(te_vector_call *call) {
  static const uint8_t flags[] = {
      [TE_LESS] = TE_CF, [TE_EQUAL] = TE_ZF, [TE_GREATER] = 0, [TE_UNORDERED] = TE_ZF | TE_PF | TE_CF};
  const uint32_t variant = call->op->row.variant;
  const te_relation found = relate(call, 0, variant & TE_SIGNALS);
  te_set_arithmetic_flags(&call->registers->flags,
                          variant & TE_ALL_FLAGS ? te_all_flags_of(found) : flags[found]);
}
