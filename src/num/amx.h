/* The arithmetic of the AMX multiplies: the reference, and the entry to each fast twin. */
#ifndef TE_NUM_AMX_H
#define TE_NUM_AMX_H

#include "base/walk.h"
#include "num/real.h"
#include <stdalign.h>

enum { TE_TILES = 8, TE_TILE_ROWS = 16, TE_ROW_BYTES = 64, TE_ROW_DWORDS = 16 };

typedef union te_row {
  alignas(64) uint8_t bytes[TE_ROW_BYTES];
  uint16_t words[TE_ROW_BYTES / 2];
  uint32_t dwords[TE_ROW_DWORDS];
} te_row;

typedef struct te_tile {
  te_row rows[TE_TILE_ROWS];
} te_tile;

typedef enum te_amx_math {
  TE_MATH_NONE,
  TE_MATH_INT8,
  TE_MATH_PAIRS, /* bf16 or f16: an even and an odd FMA chain */
  TE_MATH_COMPLEX_REAL,
  TE_MATH_COMPLEX_IMAGINARY,
  TE_MATH_FP8,
  TE_MATH_LLVM /* bf16 in the order of LLVM's scalarizer */
} te_amx_math;

/* The elements of an fp8 tile are integers of `bits` bits and a sign, in units of the lowest bit that an
 * exponent field of `lowest_field` gives. */
typedef struct te_fp8_range {
  int32_t lowest_field, bits;
  bool is_finite;
  bool has_words; /* the widened tile holds those integers */
} te_fp8_range;

/* A tile in the form that a fast path multiplies from. A 2x2 kernel uses each loaded tile twice. */
typedef struct te_widened {
  te_tile half[2];
  uint32_t form; /* the backend's own tag for the contents; 0 once the tile has changed */
  bool is_sole;  /* the tile itself is stale but for its first row, until te_amx_settle */
  te_fp8_range fp8;
  /* What the backend guesses the next load by. */
  uint32_t last_form;
  te_walk loads;
} te_widened;

/* C (rows x columns dwords) += A (rows x depth dwords) * B (depth x columns dwords). Bytes outside those
 * shapes are zero, and stay so. */
typedef struct te_amx_product {
  te_amx_math math;
  tileemu_type a_type, b_type;
  uint32_t rows, columns, depth;
  te_tile *c;
  const te_tile *a, *b;
  te_widened *wide_a, *wide_b;
} te_amx_product;

/* The new C[row][column], in integer arithmetic. A smaller `depth` gives the sum up to that point. */
uint32_t te_amx_element(const te_amx_product *product, uint32_t row, uint32_t column);

/* Nearest-even with exceptions masked; FTZ and DAZ make an x86 host's FMA the tile unit's. */
enum { TE_MXCSR_IEEE = 0x1F80, TE_MXCSR_DAZ = 0x40, TE_MXCSR_FTZ = 0x8000 };

/* Floating-point multiplies must run between these two, which may enclose any number of them. The second
 * takes what the first returned. */
#if defined(__x86_64__)
static inline uint32_t te_amx_enter_mode(void) {
  const uint32_t saved = __builtin_ia32_stmxcsr();
  __builtin_ia32_ldmxcsr(TE_MXCSR_IEEE | TE_MXCSR_FTZ | TE_MXCSR_DAZ | (saved & 0x3F));
  return saved;
}

static inline void te_amx_leave_mode(uint32_t saved) {
  __builtin_ia32_ldmxcsr(saved);
}
#else
static inline uint32_t te_amx_enter_mode(void) {
  return 0;
}

static inline void te_amx_leave_mode(uint32_t saved) {
  (void)saved;
}
#endif

typedef void te_amx_multiply_fn(const te_amx_product *product);
te_amx_multiply_fn te_amx_multiply_reference;
te_amx_multiply_fn te_amx_multiply_avx2, te_amx_multiply_avx_vnni, te_amx_multiply_avx512,
    te_amx_multiply_avx512_bf16;         /* x86-64 builds only */
te_amx_multiply_fn te_amx_multiply_neon; /* AArch64 builds only */

/* Loads a tile of 16 rows of 64 bytes, and may widen it at once. With `sole`, it may then leave the tile
 * itself unwritten, which saves a third to a half of the stores. */
typedef void te_amx_load_fn(te_tile *tile, te_widened *wide, const uint8_t *from, int64_t stride, bool sole);
te_amx_load_fn te_amx_load_avx2, te_amx_load_avx512; /* x86-64 builds only */

/* Copies 16 rows of 64 bytes, in order. */
typedef void te_amx_copy_fn(uint8_t *to, int64_t to_stride, const uint8_t *from, int64_t from_stride);
te_amx_copy_fn te_amx_copy_avx2, te_amx_copy_avx512; /* x86-64 builds only */

/* Makes a tile from its sole widened form. */
void te_amx_narrow(te_tile *tile, te_widened *wide);

/* Must come before anything reads the tile's rows. */
static inline void te_amx_settle(const te_tile *tile, te_widened *wide) {
  if (__builtin_expect(wide->is_sole, 0)) te_amx_narrow((te_tile *)tile, wide);
}

/* Must come before the tile is written. */
static inline void te_amx_forget(te_widened *wide) {
  wide->form = 0;
  wide->is_sole = false;
}

/* The steps of the reference, for the fast paths' rare cases and for explaining a result. */
typedef struct te_amx_factors {
  te_real a, b;
} te_amx_factors;

/* The factors that a dword of A and one of B give the even (0) or odd (1) chain. */
te_amx_factors te_amx_chain_factors(const te_amx_product *product, uint32_t a, uint32_t b, uint32_t chain);
uint32_t te_amx_fma(te_amx_factors factors, uint32_t sum);
uint32_t te_amx_add(uint32_t x, uint32_t y);

/* C plus a finite exact sum of fp8 products, given as sum * 2^exponent. */
uint32_t te_amx_fp8_finish(uint32_t c, te_int128 sum, int32_t exponent);

#endif
