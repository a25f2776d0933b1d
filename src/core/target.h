/* The machines that can be emulated, as data. */
#ifndef TE_CORE_TARGET_H
#define TE_CORE_TARGET_H

#include <stdbool.h>
#include <stdint.h>
#include <tileemu/types.h>

enum { TE_TARGET_COUNT = TILEEMU_BMG + 1 };

typedef enum te_feature {
  TE_FEATURE_TILE,
  TE_FEATURE_INT8,
  TE_FEATURE_BF16,
  TE_FEATURE_FP16,
  TE_FEATURE_COMPLEX,
  TE_FEATURE_FP8,
  TE_FEATURE_MOVRS,
  TE_FEATURE_AVX512,
  TE_FEATURE_TF32,      /* withdrawn */
  TE_FEATURE_TRANSPOSE, /* withdrawn */
  TE_FEATURE_XE,
  TE_FEATURE_COUNT
} te_feature;

typedef struct te_target {
  tileemu_target id;
  uint32_t features; /* a bit for each te_feature */
  const char *name;  /* "spr" */
  const char *title; /* "Sapphire Rapids" */
} te_target;

extern const te_target te_targets[TE_TARGET_COUNT];
extern const char *const te_feature_names[TE_FEATURE_COUNT];

static inline bool te_target_has(const te_target *target, te_feature feature) {
  return (target->features >> feature & 1) != 0;
}

#endif
