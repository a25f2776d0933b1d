/* What one instruction did, in a form that two runs can be compared by. */
#ifndef TE_DEBUG_TIMELINE_EFFECT_H
#define TE_DEBUG_TIMELINE_EFFECT_H

#include "base/hash.h"
#include "debug/timeline/diff.h"

/* Addresses of a recording change from run to run, so a load counts by its values, and a store by its values
 * and their layout, and by its place only within a named buffer. */
typedef struct te_effect {
  uint64_t form; /* a hash of the mnemonic, registers, types and shapes */
  tileemu_status fault;
  te_tile_config config;
  uint64_t layout;                     /* a hash of a store's rows, relative to the first */
  char destination[TE_GRID_NAME_SIZE]; /* empty outside the buffers */
  te_grid data;
  uint8_t bytes[TE_GRF_MAX * TE_GRF_BYTES]; /* the span of `data` */
} te_effect;

/* The timeline stands just after the instruction. */
void te_effect_take(const te_timeline *timeline, te_effect *effect);

/* Equal effects have equal hashes. */
uint64_t te_effect_hash(const te_effect *effect);

/* Compares one instruction of each timeline, and says how they differ if `out` is not NULL. `*worst_ulp`
 * rises to the greatest distance that was tolerated. */
bool te_effects_agree(te_timeline *const timelines[2], const uint64_t numbers[2],
                      const te_diff_options *options, FILE *out, uint64_t *worst_ulp);

#endif
