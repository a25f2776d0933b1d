/* Sets of the values of an enum, as one bit for each. The values must be below 32. */
#ifndef TE_NUM_SET_H
#define TE_NUM_SET_H

#include <stdbool.h>
#include <stdint.h>

/* The set of one value. Join sets with `|`. */
#define TE_MEMBER(value) (UINT32_C(1) << (value))

static inline bool te_set_has(uint32_t set, uint32_t value) {
  return (set >> value & 1) != 0;
}

#endif
