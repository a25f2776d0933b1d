/* The arithmetic of DPAS: the reference, and the entry to each fast twin. */
#ifndef TE_NUM_DPAS_H
#define TE_NUM_DPAS_H

#include "num/real.h"

enum {
  TE_DPAS_DEPTH = 8,
  TE_DPAS_MAX_ROWS = 8,
  TE_DPAS_COLUMNS = 16,
  TE_DPAS_MAX_K = 64,
  TE_DPAS_WIDE_BITS = 29 /* what the `wide` model keeps between stages */
};

/* The models of floating-point summation. The first is the one that the others are measured against. */
enum { TE_DPAS_MODELS = 4 };
extern const tileemu_numerics te_dpas_models[TE_DPAS_MODELS];

/* K for these factors, or 0 if no target multiplies them. The wider one decides. */
static inline uint32_t te_dpas_k(tileemu_type b, tileemu_type a) {
  if (!te_set_has(te_types[a].dpas.partners, b)) return 0;
  return te_types[te_types[b].bits > te_types[a].bits ? b : a].dpas.k;
}

/* D (rows x 16) = C + A (rows x k) * B (k x 16), in their register layouts and of legal types. */
typedef struct te_dpas_product {
  tileemu_type d_type, c_type, b_type, a_type;
  uint32_t rows, k;
  tileemu_numerics numerics;
  te_denormals factor_denormals, c_denormals, d_denormals;
  const uint8_t *c; /* NULL is zero, and `c_type` is then D's */
  const uint8_t *b, *a;
} te_dpas_product;

/* Where an element lies, counted in elements from its operand's start. C and D are dense rows of 16. */
static inline uint32_t te_dpas_a_index(const te_dpas_product *product, uint32_t row, uint32_t k) {
  return row * product->k + k;
}

static inline uint32_t te_dpas_b_index(const te_dpas_product *product, uint32_t k, uint32_t column) {
  const uint32_t per_dword = 32U / te_types[product->b_type].bits;
  return (k / per_dword * TE_DPAS_COLUMNS + column) * per_dword + k % per_dword;
}

/* The values of one row of an integer A. */
static inline void te_dpas_a_row(const te_dpas_product *product, uint32_t row,
                                 int16_t values[TE_DPAS_MAX_K]) {
  const te_type_info type = te_types[product->a_type];
  const uint8_t *const bytes = product->a + row * product->k * type.bits / 8;
  const int32_t mask = (1 << type.bits) - 1, sign = type.type_class == TE_SIGNED ? 1 << (type.bits - 1) : 0;
  for (uint32_t k = 0, bit = 0; k < product->k; k++, bit += type.bits)
    values[k] = (int16_t)(((bytes[bit / 8] >> bit % 8 & mask) ^ sign) - sign);
}

/* How many products are added between one rounding or cut and the next. */
uint32_t te_dpas_group(const te_dpas_product *product);

/* The bits of D[row][column], in integer arithmetic. */
uint32_t te_dpas_element(const te_dpas_product *product, uint32_t row, uint32_t column);

/* All that goes into one output. */
typedef struct te_dpas_terms {
  uint32_t c, d; /* bit patterns, like the factors */
  uint32_t a[TE_DPAS_MAX_K], b[TE_DPAS_MAX_K];
  uint32_t group; /* the model rounds or cuts after every `group` products; k if only at the end */
  /* The running sum after product i, for each i that ends a group, as the bits of `sum_type`: f64, to
   * nearest, for floats, and D's type for integers. The last is then rounded to D. */
  tileemu_type sum_type;
  uint64_t sum[TE_DPAS_MAX_K];
} te_dpas_terms;

void te_dpas_explain(const te_dpas_product *product, uint32_t row, uint32_t column, te_dpas_terms *terms);

/* `d` may be C itself, if their types have one width; otherwise it overlaps no operand. */
typedef void te_dpas_fn(const te_dpas_product *product, uint8_t *d);
te_dpas_fn te_dpas_reference;
te_dpas_fn te_dpas_avx2, te_dpas_avx_vnni, te_dpas_avx512; /* x86-64 builds only */
te_dpas_fn te_dpas_neon;                                   /* AArch64 builds only */

/* Whether the fast twins know these types. The reference takes whatever types.def describes. */
static inline bool te_dpas_has_twin(const te_dpas_product *product) {
  const uint32_t sums = TE_MEMBER(product->c_type) | TE_MEMBER(product->d_type);
  if (te_types[product->a_type].type_class != TE_FLOAT)
    return product->k >= 32 && !(sums & ~(TE_TYPE_SET(S32) | TE_TYPE_SET(U32)));
  const uint32_t halves = TE_TYPE_SET(F16) | TE_TYPE_SET(BF16);
  return product->a_type == product->b_type && te_set_has(halves | TE_TYPE_SET(TF32), product->a_type) &&
         !(sums & ~(halves | TE_TYPE_SET(F32)));
}

#endif
