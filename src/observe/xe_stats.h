/* The statistics of the Xe unit: counts, prefetches that no load used, and a cycle estimate. */
#ifndef TE_OBSERVE_XE_STATS_H
#define TE_OBSERVE_XE_STATS_H

#include "core/machine.h"

/* Every run is timed for both targets; the arrays below are indexed by target - TILEEMU_PVC. */
enum { TE_XE_TARGETS = 2, TE_PREFETCH_WINDOW = 128 };

/* One thread alone, issuing in order and waiting for its registers. All in cycles from the start. */
typedef struct te_xe_timing {
  uint64_t end[TE_XE_TARGETS], matrix_busy[TE_XE_TARGETS];
  uint64_t next_issue[TE_XE_TARGETS], matrix_free[TE_XE_TARGETS], memory_free[TE_XE_TARGETS];
  uint64_t ready[TE_GRF_MAX][TE_XE_TARGETS];
  /* Neighbours that one op wrote are a run, and are ready together. This counts the registers after each's.
   */
  uint8_t past_run[TE_GRF_MAX];
} te_xe_timing;

typedef struct te_xe_stats {
  uint64_t dpas_rows;
  uint64_t block_bytes_loaded, block_bytes_stored, block_bytes_prefetched;
  uint64_t bytes_clipped; /* by loads and stores */
  uint64_t prefetches_used;
  uint64_t local_bytes, bank_conflicts;
  te_xe_timing timing;
  uint32_t pending_count;
  te_footprint pending[TE_PREFETCH_WINDOW]; /* prefetches that no load has touched yet, oldest first */
} te_xe_stats;

/* For an Xe op that completed. */
void te_xe_stats_step(te_xe_stats *stats, const te_event *event);

void te_xe_stats_add(te_xe_stats *total, const te_xe_stats *part);

#endif
