/* Seeded random bits that are the same on every host. */
#ifndef TE_NUM_RANDOM_H
#define TE_NUM_RANDOM_H

#include <stdint.h>

/* SplitMix64. `random SEED` in a text trace depends on it, so it can never change. */
static inline uint64_t te_random(uint64_t *state) {
  uint64_t z = *state += UINT64_C(0x9E3779B97F4A7C15);
  z = (z ^ z >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
  z = (z ^ z >> 27) * UINT64_C(0x94D049BB133111EB);
  return z ^ z >> 31;
}

/* From 0 to bound - 1. */
static inline uint32_t te_random_below(uint64_t *state, uint32_t bound) {
  return (uint32_t)(te_random(state) % bound);
}

#endif
