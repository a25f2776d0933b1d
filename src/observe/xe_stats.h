/* The statistics of the Xe unit: counts, and prefetches that no load used. */
#ifndef TE_OBSERVE_XE_STATS_H
#define TE_OBSERVE_XE_STATS_H

#include "observe/timing/xe.h"

enum { TE_PREFETCH_WINDOW = 128 };

typedef struct te_xe_stats {
  uint64_t dpas_rows;
  uint64_t block_bytes_loaded, block_bytes_stored, block_bytes_prefetched;
  uint64_t bytes_clipped; /* by loads and stores */
  uint64_t prefetches_used;
  uint64_t local_bytes, bank_conflicts;
  te_xe_timing timing;
  uint32_t pending_count;
  te_footprint pending[TE_PREFETCH_WINDOW]; /* prefetches that no load has touched yet, oldest first */
  te_site pending_sites[TE_PREFETCH_WINDOW];
} te_xe_stats;

/* Whether a load from global memory reads any of these bytes. */
bool te_load_meets(const te_event *load, const te_footprint *prefetched);

/* For an Xe op that completed. */
void te_xe_stats_step(te_xe_stats *stats, const te_event *event);

void te_xe_stats_add(te_xe_stats *total, const te_xe_stats *part);

#endif
