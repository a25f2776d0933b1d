/* Guesses where a load will read next, so that the host can fetch it early: a kernel walks through memory in
 * even steps. */
#ifndef TE_BASE_WALK_H
#define TE_BASE_WALK_H

#include <stdint.h>

typedef struct te_walk {
  uintptr_t last, step;
} te_walk;

/* Notes a load. The guess is `from` itself unless the last two steps were the same. */
static inline uintptr_t te_walk_on(te_walk *walk, const void *from) {
  const uintptr_t here = (uintptr_t)from, step = here - walk->last;
  const uintptr_t next = step == walk->step ? here + step : here;
  walk->last = here;
  walk->step = step;
  return next;
}

#endif
