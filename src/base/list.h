/* Arrays that keep their own count. */
#ifndef TE_BASE_LIST_H
#define TE_BASE_LIST_H

#include "base/grow.h"

/* All zero is empty; free(list.items) ends it. */
#define TE_LIST(type)                                                                                        \
  struct {                                                                                                   \
    type *items; /* NOLINT(bugprone-macro-parentheses) */                                                    \
    uint64_t count, capacity;                                                                                \
  }

/* Adds an item, and is false when out of memory. */
#define TE_LIST_ADD(list, item)                                                                              \
  (TE_GROW((list).items, (list).capacity, (list).count + 1) && ((list).items[(list).count++] = (item), true))

#endif
