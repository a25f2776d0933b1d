/* A sparse array of words, large enough for one to every 16 bytes of the address space. It takes no lock, and
 * nothing in it is ever unmapped. */
#ifndef TE_EXEC_SHARED_SPARSE_H
#define TE_EXEC_SHARED_SPARSE_H

#include "exec/shared/system.h"
#include <stddef.h>

enum { TE_SPARSE_TOP_BITS = 13, TE_SPARSE_MIDDLE_BITS = 14, TE_SPARSE_LEAF_BITS = 16 };

typedef _Atomic uint64_t te_cell;

/* All zero is empty. The upper levels hold the addresses of the lower ones. */
typedef struct te_sparse {
  te_cell top[1 << TE_SPARSE_TOP_BITS];
} te_sparse;

static inline uint64_t te_cell_get(const te_cell *word) {
  return word ? atomic_load_explicit(word, memory_order_acquire) : 0;
}

static inline void te_cell_set(te_cell *word, uint64_t value) {
  if (word) atomic_store_explicit(word, value, memory_order_release);
}

/* Maps a level of that many words, unless another thread is first. Returns the link's new value, or 0. */
uint64_t te_sparse_grow(te_cell *link, uint32_t words);

static inline te_cell *te_sparse_descend(te_cell *link, uint32_t bits, uint64_t index, bool create) {
  uint64_t level = te_cell_get(link);
  if (!level && link && create) level = te_sparse_grow(link, 1U << bits);
  return level ? (te_cell *)te_pointer(level) + (index & ((1U << bits) - 1)) : NULL;
}

/* NULL, which reads as 0, if the word is not there and cannot or need not be made. The words of a leaf are
 * neighbours in memory. */
static inline te_cell *te_sparse_cell(te_sparse *array, uint64_t index, bool create) {
  const uint64_t leaf = index >> TE_SPARSE_LEAF_BITS, middle = leaf >> TE_SPARSE_MIDDLE_BITS;
  if (middle >> TE_SPARSE_TOP_BITS) return NULL;
  te_cell *link = te_sparse_descend(&array->top[middle], TE_SPARSE_MIDDLE_BITS, leaf, create);
  return te_sparse_descend(link, TE_SPARSE_LEAF_BITS, index, create);
}

#endif
