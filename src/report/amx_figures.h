/* The figures that both forms of the summary derive from the statistics. */
#ifndef TE_REPORT_AMX_FIGURES_H
#define TE_REPORT_AMX_FIGURES_H

#include "observe/stats.h"

static inline double te_ratio(uint64_t part, uint64_t whole) {
  return whole ? (double)part / (double)whole : 0;
}

/* A multiply-add counts as two operations. */
static inline double te_operations_per_byte(const te_stats *stats) {
  return 2 * te_ratio(stats->macs, stats->bytes_loaded + stats->bytes_stored);
}

static inline double te_tile_fill(const te_stats *stats) {
  return te_ratio(stats->tile_cells, te_stats_tile_multiplies(stats)) /
         (TE_TILE_ROWS * TE_ROW_DWORDS * TE_ROW_DWORDS);
}

static inline const char *te_amx_bottleneck_name(te_amx_unit unit) {
  static const char *const names[] = {"multiplies", "loads", "stores", "configuration", "latency"};
  return names[unit];
}

#endif
