/* The `exact` model of floating-point DPAS, at the width of vectors.h: plain sums in doubles, and proof that
 * they round as the exact ones do. */
#ifndef TE_NUM_X86_DPAS_EXACT_H
#define TE_NUM_X86_DPAS_EXACT_H

#include "num/x86/dpas_operands.h"

enum { GROUPS = TE_DPAS_COLUMNS / DOUBLE_LANES };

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

/* The smallest magnitude but zero in each lane of `count` vectors, less one in its last place. */
INLINE longs below_least(const void *singles, size_t count, size_t step) {
  longs least = ~(longs){0};
  for (size_t i = 0; i < count; i++)
    least = lesser(least, (longs)((((const dwords *)singles)[i * step] & INT32_MAX) - 1), true);
  return least;
}

/* Most doubts are exact ties, in rows and columns of narrow range, which plain sums settle. A factor has at
 * most 11 bits and C 24, so the smallest of each tells how low the bits of a sum can reach. */
KERNEL void settle_doubts(const te_dpas_product *p, const operands *o, const float *row_sizes,
                          const float *column_sizes, uint32_t doubts, float *results) {
  float column_least[TE_DPAS_COLUMNS];
  UNROLL for (size_t part = 0; part < PER_ROW; part++)((longs *)column_least)[part] =
      below_least((const dwords *)o->b + part, o->depth, PER_ROW);
  for (; doubts; doubts &= doubts - 1) {
    const size_t at = (size_t)__builtin_ctz(doubts), row = at / GROUPS, column = at % GROUPS * DOUBLE_LANES;
    if (row >= p->rows) return;
    const uint32_t row_least = least_of(below_least(o->a_singles[row], PER_ROW, 1), true);
    doubles sum = doubles_at(o->c, row * TE_DPAS_COLUMNS + column);
    const doubles c = magnitude(sum), top = c + doubles_at(column_sizes, column) * (double)row_sizes[row];
    const doubles least_product = doubles_at(column_least, column) *
                                  (double)_mm_cvtss_f32((__m128)_mm_cvtsi32_si128((int32_t)row_least));
    const longs exact =
        (longs)(top <= least_product * 0x1p30) & ((longs)(top <= c * 0x1p28) | (longs)(c == 0));
    if (!are_all_set(exact)) {
      sum_carefully(p, o, row, column, results);
      continue;
    }
    _Pragma("GCC unroll 8") for (size_t k = 0; k < o->depth; k++) sum =
        WIDE(fmadd_pd)(factor(o, row, k), doubles_at(o->b[k], column), sum);
    put(results, row, column, narrow(o, sum));
  }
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
  uint32_t doubts = 0;
  for (size_t index = 0; index < patch_count(height); index++) {
    const patch at = patch_at(index, height);
    doubles sums[PATCH_ROWS][2];
    add_plainly(o, at, sums);
    const doubles sizes[2] = {WIDE(min_pd)(doubles_at(column_sizes, at.column), finite),
                              WIDE(min_pd)(doubles_at(column_sizes, at.column + DOUBLE_LANES), finite)};
    uint32_t here = 0;
    EACH_ROW(i, 2 * at.rows) {
      const doubles sum = sums[i / 2][i % 2];
      const doubles margin =
          (doubles)((longs)(sizes[i % 2] * row_margins[at.row + i / 2]) | ((longs)sum & INT64_MIN));
      const half_floats outer = narrow(o, WIDE(fmadd_pd)(sum, WIDE(set1_pd)(1 + 0x1p-48), margin));
      const half_floats inner = narrow(o, WIDE(fmsub_pd)(sum, WIDE(set1_pd)(1 - 0x1p-48), margin));
      put(results, at.row + i / 2, at.column + i % 2 * DOUBLE_LANES, outer);
      here |= (uint32_t)(agreement(outer, inner) != ALL_AGREE) << (i / 2 * GROUPS + i % 2);
    }
    doubts |= here << (at.row * GROUPS + at.column / DOUBLE_LANES);
  }
  if (doubts) settle_doubts(p, o, row_sizes, column_sizes, doubts, results);
}

#endif
