/* Statistics: counts of what ran. */
#ifndef TE_OBSERVE_STATS_H
#define TE_OBSERVE_STATS_H

#include "observe/spills.h"
#include "observe/timing/amx.h"
#include "observe/xe_stats.h"

/* It holds no pointer, so it can live in shared memory. All zero is the start. One for each machine. */
typedef struct te_stats {
  uint64_t by_opcode[TE_OPCODE_LIMIT]; /* completed instructions */
  uint64_t faults;
  uint64_t macs, bytes_loaded, bytes_stored;
  uint64_t tile_cells;   /* M * N * K dwords, summed over tile multiplies; a full one has 4096 */
  uint64_t same_configs; /* LDTILECFGs that changed no field */
  te_spills spills;
  te_amx_timing amx_timing;
  te_xe_stats xe;
} te_stats;

void te_stats_step(te_stats *stats, const te_machine *machine, const te_event *event);

/* Counts the ops of a plan that have run `turns` times, but for their spills. */
void te_stats_plan(te_stats *stats, const te_planned_op *ops, uint32_t count, uint32_t turns);

/* Renumbers the sites that te_stats_add would take from these counts. */
void te_stats_map_sites(te_stats *stats, te_site (*map)(void *context, te_site), void *context);

/* Adds another thread's counts. Cycles add up too, as if one core ran the threads in turn. */
void te_stats_add(te_stats *total, const te_stats *part);

uint64_t te_stats_instructions(const te_stats *stats);
uint64_t te_stats_tile_multiplies(const te_stats *stats);

#endif
