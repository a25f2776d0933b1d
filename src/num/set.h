/* Sets of the values of an enum, as one bit for each. The values must be below 32. */
#ifndef TE_NUM_SET_H
#define TE_NUM_SET_H

#include <stdbool.h>
#include <stdint.h>

/* The set of one value. Join sets with `|`. */
#define TE_MEMBER(value) (UINT32_C(1) << (value))

/* Runs a statement for each member of a set, from the lowest. */
#define TE_FOR_EACH(member, set)                                                                             \
  for (uint32_t member##s_left = (set), member;                                                              \
       member##s_left && ((member) = (uint32_t)__builtin_ctz(member##s_left), true);                         \
       member##s_left &= member##s_left - 1)

static inline bool te_set_has(uint32_t set, uint32_t value) {
  return (set >> value & 1) != 0;
}

#endif
