/* The four models of floating-point DPAS, at the width of vectors.h. A block is one vector of columns in
 * `height` rows. Each model leaves its results as `narrow` gives them. */
#ifndef TE_NUM_X86_DPAS_FLOATS_H
#define TE_NUM_X86_DPAS_FLOATS_H

#include "num/x86/dpas_operands.h"

enum { FEW_ROWS = 2, GROUPS = TE_DPAS_COLUMNS / DOUBLE_LANES };

/* NOLINTNEXTLINE(bugprone-macro-parentheses): `m` is a name */
#define EACH_ROW(m, height) UNROLL for (size_t m = 0; m < (height); m++)

INLINE void start_block(const operands *o, size_t column, size_t height, doubles sums[TE_DPAS_MAX_ROWS]) {
  EACH_ROW(m, height) sums[m] = doubles_at(o->c, m * TE_DPAS_COLUMNS + column);
}

INLINE doubles factor(const operands *o, size_t row, size_t k) {
  return WIDE(set1_pd)(o->a[row][k]);
}

INLINE void put(void *results, size_t row, size_t column, half_floats values) {
  *(half_floats *)((uint8_t *)results + sizeof(float) * (row * TE_DPAS_COLUMNS + column)) = values;
}

/* `exact` works on patches of two vectors of columns, which halves the broadcasts. */
enum { PATCH_ROWS = TE_VECTOR_BYTES / 8, PATCH_COLUMNS = 2 * DOUBLE_LANES };

typedef struct patch {
  size_t row, column, rows;
} patch;

INLINE size_t patch_count(size_t height) {
  return (height + PATCH_ROWS - 1) / PATCH_ROWS * (TE_DPAS_COLUMNS / PATCH_COLUMNS);
}

INLINE patch patch_at(size_t index, size_t height) {
  const size_t across = TE_DPAS_COLUMNS / PATCH_COLUMNS;
  return (patch){index / across * PATCH_ROWS, index % across * PATCH_COLUMNS,
                 height < PATCH_ROWS ? height : PATCH_ROWS};
}

INLINE void add_plainly(const operands *o, patch at, doubles sums[PATCH_ROWS][2]) {
  EACH_ROW(i, 2 * at.rows)
  sums[i / 2][i % 2] =
      doubles_at(o->c, (at.row + i / 2) * TE_DPAS_COLUMNS + at.column + i % 2 * DOUBLE_LANES);
  for (size_t from = 0; from < o->depth; from += TE_DPAS_DEPTH) {
    UNROLL for (size_t k = 0; k < TE_DPAS_DEPTH; k++) {
      const doubles left = doubles_at(o->b[from + k], at.column),
                    right = doubles_at(o->b[from + k], at.column + DOUBLE_LANES);
      EACH_ROW(m, at.rows) {
        const doubles a = factor(o, at.row + m, from + k);
        sums[m][0] = WIDE(fmadd_pd)(a, left, sums[m][0]);
        sums[m][1] = WIDE(fmadd_pd)(a, right, sums[m][1]);
        IN_REGISTER(sums[m][0]);
        IN_REGISTER(sums[m][1]);
      }
    }
  }
}

/* `exact`, where no sum rounds. */
INLINE void sum_narrow_range(const operands *o, size_t height, void *results) {
  for (size_t index = 0; index < patch_count(height); index++) {
    const patch at = patch_at(index, height);
    doubles sums[PATCH_ROWS][2];
    add_plainly(o, at, sums);
    EACH_ROW(i, 2 * at.rows)
    put(results, at.row + i / 2, at.column + i % 2 * DOUBLE_LANES, narrow(o, sums[i / 2][i % 2]));
  }
}

enum { ALL_AGREE = (1 << DOUBLE_LANES) - 1 };

/* A bit for each lane whose bits agree. */
INLINE uint32_t agreement(half_floats x, half_floats y) {
#if TE_VECTOR_BYTES == 64
  return (uint32_t)_mm256_movemask_ps((half_floats)((half_ints)x == (half_ints)y));
#else
  return (uint32_t)_mm_movemask_ps((half_floats)((half_ints)x == (half_ints)y));
#endif
}

/* Sums one vector again, and keeps what each step loses. That leaves so little doubt that the reference is
 * needed only where those losses cancel on a tie. */
KERNEL void sum_carefully(const te_dpas_product *p, const operands *o, size_t row, size_t column,
                          float *results) {
  doubles sum = doubles_at(o->c, row * TE_DPAS_COLUMNS + column), lost = {0}, size = {0};
  for (size_t k = 0; k < o->depth; k++) {
    doubles part;
    sum = two_sum(sum, factor(o, row, k) * doubles_at(o->b[k], column), &part);
    lost += part;
    size += magnitude(part);
  }
  const half_floats low = narrow(o, add_to_odd(sum, lost - size * 0x1p-47));
  const uint32_t sure = agreement(low, narrow(o, add_to_odd(sum, lost + size * 0x1p-47)));
  put(results, row, column, low);
  for (uint32_t doubts = ~sure & ALL_AGREE; doubts; doubts &= doubts - 1) {
    const uint32_t at = (uint32_t)column + (uint32_t)__builtin_ctz(doubts);
    const uint32_t bits = (uint32_t)te_convert(TILEEMU_F32, p->d_type, te_dpas_element(p, (uint32_t)row, at));
    memcpy(&results[row * TE_DPAS_COLUMNS + at], &bits, sizeof bits);
  }
}

/* The products of an element together are at most rows[m] * columns[n], if they are finite. */
INLINE void bound_products(const operands *o, float rows[TE_DPAS_MAX_ROWS], float columns[TE_DPAS_COLUMNS]) {
  const __m256 size = _mm256_castsi256_ps(_mm256_set1_epi32(INT32_MAX));
  __m256 sums[TE_DPAS_MAX_ROWS];
  EACH_ROW(m, TE_DPAS_MAX_ROWS)
  sums[m] = _mm256_and_ps(_mm256_load_ps(o->a_singles[m]), size) +
            _mm256_and_ps(_mm256_load_ps(o->a_singles[m] + 8), size);
  const __m256 top = _mm256_hadd_ps(_mm256_hadd_ps(sums[0], sums[1]), _mm256_hadd_ps(sums[2], sums[3]));
  const __m256 bottom = _mm256_hadd_ps(_mm256_hadd_ps(sums[4], sums[5]), _mm256_hadd_ps(sums[6], sums[7]));
  _mm256_storeu_ps(rows,
                   _mm256_permute2f128_ps(top, bottom, 0x20) + _mm256_permute2f128_ps(top, bottom, 0x31));
  UNROLL for (size_t part = 0; part < PER_ROW; part++) {
    longs most = {0};
    _Pragma("GCC unroll 8") for (size_t k = 0; k < o->depth; k++) most =
        WIDE(max_epu32)(most, (longs)(((const dwords *)o->b[k])[part] & INT32_MAX));
    ((longs *)columns)[part] = most;
  }
}

/* A bit for each vector of doubles whose results are not the same bits in both. */
INLINE uint32_t differences(const float *x, const float *y, size_t height) {
  uint32_t found = 0;
  EACH_ROW(m, height) {
    const __m256i *first = (const __m256i *)x + 2 * m, *second = (const __m256i *)y + 2 * m;
    const __m256i left = first[0] ^ second[0], right = first[1] ^ second[1], both = left | right;
    if (__builtin_expect(_mm256_testz_si256(both, both), 1)) continue;
    for (size_t i = m * GROUPS; i < (m + 1) * GROUPS; i++)
      found |= (uint32_t)(agreement(((const half_floats *)x)[i], ((const half_floats *)y)[i]) != ALL_AGREE)
               << i;
  }
  return found;
}

/* `exact`, on any data. Sixteen roundings move a sum by less than 2^-48 of itself plus 2^-47 of its products'
 * bound. That rarely changes how it rounds to D. */
INLINE void sum_wide_range(const te_dpas_product *p, const operands *o, size_t height, float *results) {
  const doubles finite = WIDE(set1_pd)(0x1p132);
  float row_sizes[TE_DPAS_MAX_ROWS], column_sizes[TE_DPAS_COLUMNS];
  double row_margins[TE_DPAS_MAX_ROWS];
  bound_products(o, row_sizes, column_sizes);
  UNROLL for (size_t m = 0; m < TE_DPAS_MAX_ROWS; m += DOUBLE_LANES) * (doubles *)&row_margins[m] =
      WIDE(min_pd)(doubles_at(row_sizes, m), finite) * 0x1p-47;
  alignas(64) float inner[ELEMENTS];
  for (size_t index = 0; index < patch_count(height); index++) {
    const patch at = patch_at(index, height);
    doubles sums[PATCH_ROWS][2];
    add_plainly(o, at, sums);
    const doubles sizes[2] = {WIDE(min_pd)(doubles_at(column_sizes, at.column), finite),
                              WIDE(min_pd)(doubles_at(column_sizes, at.column + DOUBLE_LANES), finite)};
    EACH_ROW(i, 2 * at.rows) {
      const size_t row = at.row + i / 2, column = at.column + i % 2 * DOUBLE_LANES;
      const doubles sum = sums[i / 2][i % 2];
      const doubles margin = (doubles)((longs)(sizes[i % 2] * row_margins[row]) | ((longs)sum & INT64_MIN));
      put(results, row, column, narrow(o, WIDE(fmadd_pd)(sum, WIDE(set1_pd)(1 + 0x1p-48), margin)));
      put(inner, row, column, narrow(o, WIDE(fmsub_pd)(sum, WIDE(set1_pd)(1 - 0x1p-48), margin)));
    }
  }
  uint32_t doubts = differences(results, inner, height);
  for (; doubts; doubts &= doubts - 1) {
    const size_t at = (size_t)__builtin_ctz(doubts);
    if (at / GROUPS < p->rows) sum_carefully(p, o, at / GROUPS, at % GROUPS * DOUBLE_LANES, results);
  }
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
