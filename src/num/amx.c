/* The reference arithmetic of the AMX multiplies, in integers only. docs/numerics.md gives the evidence. */
#include "num/amx.h"

#define DEFAULT_NAN UINT32_C(0xFFC00000)

static te_real single(uint32_t bits, te_denormals denormals) {
  return te_unpack(TILEEMU_F32, bits, denormals);
}

static uint32_t rounded(te_real value, te_denormals denormals) {
  return (uint32_t)te_pack(TILEEMU_F32, value, denormals);
}

/* Denormal bf16 inputs count as zero; f16 ones are normal once widened. */
static te_real half_of(tileemu_type type, uint32_t dword, uint32_t half) {
  return te_unpack(type, dword >> 16 * half & 0xFFFF,
                   type == TILEEMU_BF16 ? TE_FLUSH_DENORMALS : TE_KEEP_DENORMALS);
}

te_amx_factors te_amx_chain_factors(const te_amx_product *product, uint32_t a, uint32_t b, uint32_t chain) {
  const uint32_t a_half = product->math == TE_MATH_COMPLEX_IMAGINARY ? 1 - chain : chain;
  te_amx_factors factors = {half_of(product->a_type, a, a_half), half_of(product->b_type, b, chain)};
  if (product->math == TE_MATH_COMPLEX_REAL && chain == 1) factors.a.negative = !factors.a.negative;
  return factors;
}

uint32_t te_amx_fma(te_amx_factors factors, uint32_t sum) {
  const te_real addend = single(sum, TE_FLUSH_DENORMALS);
  /* NaN operands win in the order a, b, sum, and any of them beats an invalid product. */
  if (addend.kind == TE_NAN && factors.a.kind != TE_NAN && factors.b.kind != TE_NAN) return sum;
  return rounded(te_real_add(te_real_multiply(factors.a, factors.b), addend), TE_FLUSH_DENORMALS);
}

uint32_t te_amx_add(uint32_t x, uint32_t y) {
  return rounded(te_real_add(single(x, TE_FLUSH_DENORMALS), single(y, TE_FLUSH_DENORMALS)),
                 TE_FLUSH_DENORMALS);
}

static uint32_t two_chains(const te_amx_product *p, uint32_t row, uint32_t column, uint32_t c) {
  uint32_t even = 0, odd = 0;
  for (uint32_t k = 0; k < p->depth; k++) {
    const uint32_t a = p->a->rows[row].dwords[k], b = p->b->rows[k].dwords[column];
    even = te_amx_fma(te_amx_chain_factors(p, a, b, 0), even);
    odd = te_amx_fma(te_amx_chain_factors(p, a, b, 1), odd);
  }
  return te_amx_add(c, te_amx_add(even, odd));
}

/* One chain from C, each product rounded by itself, and denormals kept. */
static uint32_t llvm_order(const te_amx_product *p, uint32_t row, uint32_t column, uint32_t c) {
  for (uint32_t i = 0; i < 2 * p->depth; i++) {
    const te_real a = te_unpack(TILEEMU_BF16, p->a->rows[row].words[i], TE_KEEP_DENORMALS);
    const te_real b = te_unpack(TILEEMU_BF16, p->b->rows[i / 2].words[2 * column + i % 2], TE_KEEP_DENORMALS);
    const uint32_t term = rounded(te_real_multiply(a, b), TE_KEEP_DENORMALS);
    c = rounded(te_real_add(single(c, TE_KEEP_DENORMALS), single(term, TE_KEEP_DENORMALS)),
                TE_KEEP_DENORMALS);
  }
  return c;
}

static uint32_t bytes_wrapping(const te_amx_product *p, uint32_t row, uint32_t column, uint32_t c) {
  const int32_t a_sign = p->a_type == TILEEMU_S8 ? 0x80 : 0, b_sign = p->b_type == TILEEMU_S8 ? 0x80 : 0;
  for (uint32_t i = 0; i < 4 * p->depth; i++) {
    const int32_t a = (p->a->rows[row].bytes[i] ^ a_sign) - a_sign;
    const int32_t b = (p->b->rows[i / 4].bytes[4 * column + i % 4] ^ b_sign) - b_sign;
    c += (uint32_t)(a * b);
  }
  return c;
}

static uint32_t fp8_accumulate(uint32_t c, te_real sum) {
  const te_real result = te_real_add(single(c, TE_KEEP_DENORMALS), sum);
  return result.kind == TE_NAN ? DEFAULT_NAN : rounded(result, TE_FLUSH_DENORMALS);
}

uint32_t te_amx_fp8_finish(uint32_t c, te_int128 sum, int32_t exponent) {
  const uint32_t once = rounded(te_real_from_integer(sum, exponent), TE_KEEP_DENORMALS);
  return fp8_accumulate(c, single(once, TE_KEEP_DENORMALS));
}

static uint32_t fp8_exact(const te_amx_product *p, uint32_t row, uint32_t column, uint32_t c) {
  const int32_t unit = -32; /* every fp8 product is a multiple of 2^-32 */
  te_int128 sum = 0;
  te_real special = {.kind = TE_ZERO};
  for (uint32_t i = 0; i < 4 * p->depth; i++) {
    const te_real a = te_unpack(p->a_type, p->a->rows[row].bytes[i], TE_KEEP_DENORMALS);
    const te_real b = te_unpack(p->b_type, p->b->rows[i / 4].bytes[4 * column + i % 4], TE_KEEP_DENORMALS);
    const te_real term = te_real_multiply(a, b);
    if (term.kind == TE_FINITE) {
      const te_int128 magnitude = (te_int128)term.significand << (term.exponent - unit);
      sum += term.negative ? -magnitude : magnitude;
    } else {
      special = te_real_add(special, term);
    }
  }
  return special.kind == TE_ZERO ? te_amx_fp8_finish(c, sum, unit) : fp8_accumulate(c, special);
}

uint32_t te_amx_element(const te_amx_product *product, uint32_t row, uint32_t column) {
  const uint32_t c = product->c->rows[row].dwords[column];
  switch (product->math) {
  case TE_MATH_INT8:
    return bytes_wrapping(product, row, column, c);
  case TE_MATH_FP8:
    return fp8_exact(product, row, column, c);
  case TE_MATH_LLVM:
    return llvm_order(product, row, column, c);
  default:
    return two_chains(product, row, column, c);
  }
}

void te_amx_multiply_reference(const te_amx_product *product) {
  for (uint32_t row = 0; row < product->rows; row++)
    for (uint32_t column = 0; column < product->columns; column++)
      product->c->rows[row].dwords[column] = te_amx_element(product, row, column);
}
