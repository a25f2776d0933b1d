/* The four models of floating-point DPAS, at the width of vectors.h. A block is one vector of columns in
 * `height` rows. Each model leaves its results as `narrow` gives them. */
#ifndef TE_NUM_X86_DPAS_FLOATS_H
#define TE_NUM_X86_DPAS_FLOATS_H

#include "num/x86/dpas_exact.h"

enum { FEW_ROWS = 2 };

INLINE void start_block(const operands *o, size_t column, size_t height, doubles sums[TE_DPAS_MAX_ROWS]) {
  EACH_ROW(m, height) sums[m] = doubles_at(o->c, m * TE_DPAS_COLUMNS + column);
}

/* `chain` is the host's own f32 FMA. */
INLINE void sum_chain(const operands *o, size_t height, float *results) {
  for (size_t part = 0; part < PER_ROW; part++) {
    floats sums[TE_DPAS_MAX_ROWS];
    EACH_ROW(m, height) sums[m] = ((const floats *)o->c)[m * PER_ROW + part];
    for (size_t k = 0; k < o->depth; k++) EACH_ROW(m, height)
    sums[m] = WIDE(fmadd_ps)(WIDE(set1_ps)(o->a_singles[m][k]), ((const floats *)o->b[k])[part], sums[m]);
    EACH_ROW(m, height)((floats *)results)[m * PER_ROW + part] = sums[m];
  }
  for (size_t i = 0; !o->rounds_plainly && i < height * TE_DPAS_COLUMNS; i += DOUBLE_LANES)
    put(results, 0, i, narrow(o, doubles_at(results, i)));
}

/* x + y + z, rounded once. */
INLINE half_floats add_three_carefully(doubles x, doubles y, doubles z) {
  doubles first_lost, second_lost;
  const doubles sum = two_sum(x, two_sum(y, z, &first_lost), &second_lost);
  return WIDE(cvtpd_ps)(add_to_odd(sum, add_to_odd(second_lost, first_lost)));
}

/* The same. Plain sums settle it, unless they lie as near a tie as their two roundings can move them. */
INLINE half_floats add_three(doubles x, doubles y, doubles z) {
  const doubles part = x + y, sum = part + z, size = magnitude(part) + magnitude(sum);
  const half_floats high = WIDE(cvtpd_ps)(WIDE(fmadd_pd)(size, WIDE(set1_pd)(0x1p-51), sum));
  const half_floats low = WIDE(cvtpd_ps)(WIDE(fnmadd_pd)(size, WIDE(set1_pd)(0x1p-51), sum));
  return __builtin_expect(agreement(high, low) == ALL_AGREE, 1) ? high : add_three_carefully(x, y, z);
}

/* `stage`, with two products in each. */
INLINE void sum_stages(const operands *o, size_t height, bool fits, float *results) {
  for (size_t column = 0; column < TE_DPAS_COLUMNS; column += DOUBLE_LANES) {
    doubles sums[TE_DPAS_MAX_ROWS];
    start_block(o, column, height, sums);
    for (size_t k = 0; k < TE_DPAS_FLOAT_K; k += 2) {
      const doubles first = doubles_at(o->b[k], column), second = doubles_at(o->b[k + 1], column);
      EACH_ROW(m, height) {
        const doubles x = factor(o, m, k), y = factor(o, m, k + 1);
        sums[m] =
            WIDE(cvtps_pd)(fits ? WIDE(cvtpd_ps)(WIDE(fmadd_pd)(y, second, WIDE(fmadd_pd)(x, first, sums[m])))
                                : add_three(sums[m], x * first, y * second));
      }
    }
    EACH_ROW(m, height) put(results, m, column, narrow(o, sums[m]));
  }
}

INLINE doubles larger_size(doubles x, doubles y) {
  return WIDE(max_pd)(x, magnitude(y));
}

/* `wide`, while the host rounds down: a term that is added to 1.5 * 2^52 units is cut to whole units. */
INLINE void cut_stages(const operands *o, size_t height, size_t group, double *cut) {
  const double units = 0x1.8p52 / (1 << (TE_DPAS_WIDE_BITS - 1));
  for (size_t column = 0; column < TE_DPAS_COLUMNS; column += DOUBLE_LANES) {
    doubles sums[TE_DPAS_MAX_ROWS];
    start_block(o, column, height, sums);
    for (size_t k = 0; k < group * TE_DPAS_DEPTH; k += group) {
      const doubles first = doubles_at(o->b[k], column), second = doubles_at(o->b[k + group - 1], column);
      EACH_ROW(m, height) {
        const doubles x = factor(o, m, k) * first;
        doubles y = {0};
        if (group == 2) y = factor(o, m, k + 1) * second;
        const doubles unit = leading_bit(larger_size(larger_size(magnitude(x), y), sums[m]));
        const doubles shifted = WIDE(fmadd_pd)(unit, WIDE(set1_pd)(units), x) + y + sums[m];
        sums[m] = WIDE(fnmadd_pd)(unit, WIDE(set1_pd)(units), shifted);
      }
    }
    EACH_ROW(m, height) * (doubles *)&cut[m * TE_DPAS_COLUMNS + column] = sums[m];
  }
}

/* Not inlined, so that no arithmetic moves across its caller's changes to MXCSR. */
KERNEL void cut_all_stages(const operands *o, bool few, double *cut) {
  if (o->depth == TE_DPAS_DEPTH)
    cut_stages(o, TE_DPAS_MAX_ROWS, 1, cut);
  else if (few)
    cut_stages(o, FEW_ROWS, 2, cut);
  else
    cut_stages(o, TE_DPAS_MAX_ROWS, 2, cut);
}

/* Two's complement has no -0, and adding +0 removes it. */
INLINE void sum_cut(const operands *o, size_t height, float *results) {
  double cut[ELEMENTS];
  _mm_setcsr(TE_MXCSR_IEEE | _MM_ROUND_DOWN | _MM_EXCEPT_INEXACT);
  cut_all_stages(o, height == FEW_ROWS, cut);
  _mm_setcsr(TE_MXCSR_IEEE | _MM_EXCEPT_INEXACT);
  __asm__ volatile("" : "+m"(cut));
  for (size_t i = 0; i < height * TE_DPAS_COLUMNS; i += DOUBLE_LANES)
    put(results, 0, i, narrow(o, *(const doubles *)&cut[i] + 0.0));
}

INLINE void multiply_rows(const te_dpas_product *p, tileemu_numerics model, operands *o, size_t height,
                          bool fits, uint8_t *d) {
  alignas(64) float results[ELEMENTS];
  if (model != TILEEMU_NUMERICS_CHAIN) {
    _Pragma("GCC unroll 32") for (size_t i = 0; i < height * TE_DPAS_FLOAT_K; i += DOUBLE_LANES)(
        (doubles *)o->a)[i / DOUBLE_LANES] = doubles_at(o->a_singles, i);
    __asm__("" : "+m"(o->a)); /* a broadcast from memory is only a load */
  }
  if (model == TILEEMU_NUMERICS_EXACT && fits) {
    const bool direct = p->rows == height && p->d_type == TILEEMU_F32;
    sum_narrow_range(o, height, direct ? d : (uint8_t *)results);
    if (direct) return;
  } else if (model == TILEEMU_NUMERICS_EXACT) {
    sum_wide_range(p, o, height, results);
  } else if (model == TILEEMU_NUMERICS_CHAIN) {
    sum_chain(o, height, results);
  } else if (model == TILEEMU_NUMERICS_WIDE) {
    sum_cut(o, height, results);
  } else if (fits) {
    sum_stages(o, height, true, results);
  } else {
    sum_stages(o, height, false, results);
  }
  store_d(p, results, d);
}

/* Not inlined, for the same reason. A stage of tf32 has one product, which makes it a chain. */
KERNEL void multiply_in_mode(const te_dpas_product *p, uint8_t *d) {
  const bool chained = p->numerics == TILEEMU_NUMERICS_STAGE && p->a_type == TILEEMU_TF32;
  const tileemu_numerics model = chained ? TILEEMU_NUMERICS_CHAIN : p->numerics;
  const bool measured = model == TILEEMU_NUMERICS_EXACT || model == TILEEMU_NUMERICS_STAGE;
  operands o;
  const bool fits = p->a_type == TILEEMU_BF16  ? take_operands(p, TILEEMU_BF16, measured, &o)
                    : p->a_type == TILEEMU_F16 ? take_operands(p, TILEEMU_F16, measured, &o)
                                               : take_operands(p, TILEEMU_TF32, measured, &o);
  choose_rounding(p, &o);
  if (p->rows <= FEW_ROWS)
    multiply_rows(p, model, &o, FEW_ROWS, fits, d);
  else
    multiply_rows(p, model, &o, TE_DPAS_MAX_ROWS, fits, d);
}

INLINE void multiply_floats(const te_dpas_product *product, uint8_t *d) {
  const uint32_t saved = _mm_getcsr(), plain = TE_MXCSR_IEEE | (saved & _MM_EXCEPT_MASK);
  if (saved != plain) _mm_setcsr(plain);
  multiply_in_mode(product, d);
  _mm_setcsr(saved);
}

#endif
