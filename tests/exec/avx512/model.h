/* What each instruction should compute, from SIMDe or in plain C, with nothing taken from the companion. */
#ifndef TESTS_AVX512_MODEL_H
#define TESTS_AVX512_MODEL_H

#include "exec/avx512/avx512.h"

typedef struct model model;
typedef void model_fn(model *m);

typedef enum model_trait {
  MODEL_REAL = 1 << 0,  /* its lanes are floating point, and any NaN stands for any other */
  MODEL_WHOLE = 1 << 1, /* reads all of its memory operand, though Zydis does not say so */
  MODEL_ESTIMATE = 1 << 3,
  MODEL_COMPLEX = 1 << 4, /* a lane is two numbers */
  MODEL_UNMASKED = 1 << 2 /* takes no mask, and fills 128 bits, a general register or its memory operand */
} model_trait;

/* In a pattern, # stands for b, w, d or q, % for ps, pd, ph, ss, sd, sh or bf16, ? for any letter, and * for
 * the rest of the name. The last # or % gives the element size, unless the row does. */
typedef struct model_row {
  const char *pattern;
  model_fn *compute;
  uint8_t element;
  uint32_t traits;
} model_row;

struct model {
  te_vector a, b, old; /* with one source, that is b */
  te_vector out;
  const model_row *row;
  const char *name;
  uint64_t mask;
  uint32_t length, lanes, element, source_element;
  uint32_t b_bytes, out_bytes; /* the sizes of those operands */
  uint32_t immediate;
  bool has_immediate, has_a, scalar, to_memory;
  bool from_a;       /* masked-off lanes come from a */
  bool keeps_old;    /* a scalar's other lanes come from the destination */
  bool sets_flags;   /* to `out.u64[0]` */
  bool flags_differ; /* the model cannot tell which MXCSR flags are raised */
  bool real_result;
};

/* Each ends with a null pattern. */
extern const model_row simde_models[], integer_models[], real_models[];

/* Fills in the row, the element sizes and `scalar`. */
bool model_find(model *m, const char *name);

/* Runs the row. No bf16 instruction heeds the rounding mode or raises an exception. */
void model_compute(model *m);

/* Sets the element sizes of a conversion from its name. */
void model_size_conversion(model *m);

uint64_t lane_of(const te_vector *vector, uint32_t element, uint32_t lane);
int64_t signed_lane_of(const te_vector *vector, uint32_t element, uint32_t lane);
void set_lane(te_vector *vector, uint32_t element, uint32_t lane, uint64_t value);

static inline uint64_t ones(uint32_t bits) {
  return bits >= 64 ? UINT64_MAX : (UINT64_C(1) << bits) - 1;
}

static inline bool name_has(const model *m, const char *part) {
  return __builtin_strstr(m->name, part) != NULL;
}

/* Whether its 2-byte numbers are bf16. */
static inline bool is_bfloat(const model *m) {
  return name_has(m, "bf16");
}

#define EACH_ACTIVE(i)                                                                                       \
  for (uint32_t i = 0; (i) < m->lanes; (i)++)                                                                \
    if (m->mask >> (i)&1)

#endif
