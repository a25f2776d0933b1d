/* What kernels do apart from Xe instructions. */
#ifndef TE_RESULTS_KERNEL_COUNTS_H
#define TE_RESULTS_KERNEL_COUNTS_H

#include "observe/findings.h"

typedef struct te_traffic {
  uint64_t accesses[TE_ITEM_ACCESS_COUNT], bytes[TE_ITEM_ACCESS_COUNT];
} te_traffic;

/* What the checker had to let pass. */
typedef enum te_kernel_gap {
  TE_KERNEL_GAP_UNUSED_LINES,
  TE_KERNEL_GAP_LARGE_GROUP,
  TE_KERNEL_GAP_DISTANT_RACES,
  TE_KERNEL_GAP_ATOMIC_ORDER,
  TE_KERNEL_GAP_LONE_DWORD,
  TE_KERNEL_GAP_PRIVATE_COPIED,
  TE_KERNEL_GAP_PRIVATE_UNTRIED,
  TE_KERNEL_GAP_CAST,
  TE_KERNEL_GAP_COUNT
} te_kernel_gap;

/* The first at which there was such a gap. It is text, since each process numbers its sites in its own way.
 */
typedef struct te_gap_place {
  char file[60]; /* the end of its path */
  uint32_t line;
} te_gap_place;

/* It holds no pointer, so it can live in shared memory. */
typedef struct te_kernel_counts {
  uint64_t launches, work_groups, work_items;
  uint64_t barriers;  /* once for each work-group that passes one */
  uint64_t exchanges; /* shuffles, broadcasts, reductions and scans, once for each group */
  te_traffic global, local;
  uint64_t bank_conflicts;
  uint32_t unchecked; /* a set of te_kernel_gap */
  te_gap_place places[TE_KERNEL_GAP_COUNT];
} te_kernel_counts;

static inline void te_traffic_add(te_traffic *total, const te_traffic *part) {
  for (uint32_t kind = 0; kind < TE_ITEM_ACCESS_COUNT; kind++) {
    total->accesses[kind] += part->accesses[kind];
    total->bytes[kind] += part->bytes[kind];
  }
}

static inline void te_kernel_counts_add(te_kernel_counts *total, const te_kernel_counts *part) {
  total->launches += part->launches;
  total->work_groups += part->work_groups;
  total->work_items += part->work_items;
  total->barriers += part->barriers;
  total->exchanges += part->exchanges;
  te_traffic_add(&total->global, &part->global);
  te_traffic_add(&total->local, &part->local);
  for (uint32_t gap = 0; gap < TE_KERNEL_GAP_COUNT; gap++)
    if ((part->unchecked & ~total->unchecked) >> gap & 1) total->places[gap] = part->places[gap];
  total->unchecked |= part->unchecked;
  total->bank_conflicts += part->bank_conflicts;
}

#endif
