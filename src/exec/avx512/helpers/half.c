/* The helpers for AVX512-FP16 arithmetic. A double is so much wider that rounding to it first changes
 * nothing. */
#include "exec/avx512/helpers/real.h"

/* If any of the values is a NaN, the first such is the result. */
static bool pick_nan(te_vector_call *call, const uint64_t *values, uint32_t count, uint64_t *result) {
  const te_format format = te_format_of(2);
  bool found = false;
  for (uint32_t i = count; i-- > 0;) {
    if (!te_lane_is_nan(format, values[i])) continue;
    *result = te_pass_nan(call, format, values[i]);
    found = true;
  }
  return found;
}

static double widen(uint64_t bits) {
  return te_widen(te_format_of(2), bits);
}

static uint64_t arithmetic(te_vector_call *call, te_arithmetic operation, uint64_t a, uint64_t b) {
  const te_format format = te_format_of(2);
  uint64_t nan = 0;
  const bool unordered = pick_nan(call, (const uint64_t[]){operation == TE_ROOT ? b : a, b}, 2, &nan);
  if (operation == TE_MINIMUM || operation == TE_MAXIMUM) {
    if (unordered) call->raised |= TE_MXCSR_INVALID;
    return !unordered && (operation == TE_MINIMUM ? widen(a) < widen(b) : widen(a) > widen(b)) ? a : b;
  }
  if (unordered) return nan;
  switch (operation) {
  case TE_ADD:
    return te_round_to(format, widen(a) + widen(b));
  case TE_SUBTRACT:
    return te_round_to(format, widen(a) - widen(b));
  case TE_MULTIPLY:
    return te_round_to(format, widen(a) * widen(b));
  case TE_QUOTIENT:
    return te_round_to(format, widen(a) / widen(b));
  default:
    return te_round_to(format, _mm_cvtsd_f64(_mm_sqrt_sd(_mm_setzero_pd(), _mm_set_sd(widen(b)))));
  }
}

void te_helper_half_arithmetic(te_vector_call *call) {
  TE_EACH_BIT(i, call->active)
  te_set_result(call, i, arithmetic(call, call->op->row.variant, call->first->u16[i], call->last->u16[i]));
}

void te_helper_half_fused(te_vector_call *call) {
  static const uint8_t orders[][3] = {
      [TE_ORDER_132] = {0, 2, 1}, [TE_ORDER_213] = {1, 0, 2}, [TE_ORDER_231] = {1, 2, 0}};
  const te_format format = te_format_of(2);
  const uint32_t variant = call->op->row.variant;
  const uint8_t *order = orders[variant & 3];
  TE_EACH_BIT(i, call->active) {
    const uint64_t operands[] = {call->old->u16[i], call->first->u16[i], call->last->u16[i]};
    uint64_t terms[] = {operands[order[0]], operands[order[1]], operands[order[2]]}, result = 0;
    if (!pick_nan(call, terms, 3, &result)) {
      if (variant & TE_NEGATE_PRODUCT) terms[0] ^= format.sign;
      if (variant & (i % 2 ? TE_SUBTRACT_ODD : TE_SUBTRACT_EVEN)) terms[2] ^= format.sign;
      result = te_round_to(format, widen(terms[0]) * widen(terms[1]) + widen(terms[2]));
    }
    te_set_result(call, i, result);
  }
}

typedef enum relation { LESS, EQUAL, GREATER, UNORDERED } relation;

static relation relate(te_vector_call *call, uint32_t lane, bool quiet_nan_signals) {
  const uint64_t values[] = {call->first->u16[lane], call->last->u16[lane]};
  uint64_t nan;
  if (!pick_nan(call, values, 2, &nan))
    return widen(values[0]) < widen(values[1]) ? LESS : widen(values[0]) > widen(values[1]) ? GREATER : EQUAL;
  if (quiet_nan_signals) call->raised |= TE_MXCSR_INVALID;
  return UNORDERED;
}

/* Of a predicate's bits, the low two choose a relation, and the others negate it, flip its answer for NaNs,
 * and flip whether quiet NaNs signal. */
void te_helper_half_compare(te_vector_call *call) {
  static const uint8_t basic[] = {1 << EQUAL, 1 << LESS, 1 << LESS | 1 << EQUAL, 1 << UNORDERED};
  const uint32_t predicate = call->op->immediate, kind = predicate & 3;
  const uint32_t holds = basic[kind] ^ (predicate & 4 ? 15 : 0) ^ (predicate & 8 ? 1 << UNORDERED : 0);
  const bool signals = (kind == 1 || kind == 2) != ((predicate & 16) != 0);
  TE_EACH_BIT(i, call->active) call->result.u64[0] |= (uint64_t)(holds >> relate(call, i, signals) & 1) << i;
}

/* The variant is whether quiet NaNs signal. */
void te_helper_half_flags(te_vector_call *call) {
  enum { CARRY = 0x01, PARITY = 0x04, ZERO = 0x40, ARITHMETIC = 0x8D5 };
  static const uint8_t flags[] = {
      [LESS] = CARRY, [EQUAL] = ZERO, [GREATER] = 0, [UNORDERED] = ZERO | PARITY | CARRY};
  const relation found = relate(call, 0, call->op->row.variant);
  call->registers->flags = (call->registers->flags & ~(uint64_t)ARITHMETIC) | flags[found];
}
