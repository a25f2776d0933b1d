/* Makes the levels of a sparse array. */
#include "exec/shared/sparse.h"

uint64_t te_sparse_grow(te_cell *link, uint32_t words) {
  uint64_t first = 0;
  const uint64_t own = te_address(te_map_memory(0, words * sizeof *link, TE_MAP_DATA));
  if (!own || atomic_compare_exchange_strong(link, &first, own)) return own;
  TE_SYSTEM(munmap, own, words * sizeof *link);
  return first;
}
