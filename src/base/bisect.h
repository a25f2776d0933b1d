/* Binary search. It is freestanding. */
#ifndef TE_BASE_BISECT_H
#define TE_BASE_BISECT_H

#include <stdint.h>

/* Declares `index` as the first number under `count` for which `is_before` is false, or else as `count`.
 * `is_before` is an expression of `index` that is true up to some point and false from there on. */
#define TE_BISECT(index, count, is_before)                                                                   \
  uint64_t index;                                                                                            \
  for (uint64_t low_ = 0, high_ = (count); ((index) = low_ + (high_ - low_) / 2) < high_;)                   \
  (is_before) ? (low_ = (index) + 1) : (high_ = (index))

#endif
