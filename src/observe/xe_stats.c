/* The statistics of the Xe unit: counts, and prefetches that no load used. */
#include "observe/xe_stats.h"
#include <string.h>

/* Both have strides of 0 or more, as every Xe footprint does. */
static bool footprints_meet(const te_footprint *x, const te_footprint *y) {
  const uint64_t y_end = te_row_address(y, y->rows - 1) + y->row_bytes;
  if (x->address >= y_end || y->address >= te_row_address(x, x->rows - 1) + x->row_bytes) return false;
  uint64_t x_at = x->address, y_at = y->address;
  for (uint32_t x_rows = x->rows, y_rows = y->rows; x_rows && y_rows;) {
    if (x_at + x->row_bytes <= y_at) {
      x_at += (uint64_t)x->stride;
      x_rows--;
    } else if (y_at + y->row_bytes <= x_at) {
      y_at += (uint64_t)y->stride;
      y_rows--;
    } else {
      return true;
    }
  }
  return false;
}

bool te_load_meets(const te_event *load, const te_footprint *prefetched) {
  for (uint32_t i = 0; i < load->footprint_count; i++)
    if (footprints_meet(prefetched, &load->footprints[i])) return true;
  return false;
}

static void use_prefetches(te_xe_stats *stats, const te_event *load) {
  uint32_t kept = 0;
  for (uint32_t i = 0; i < stats->pending_count; i++) {
    if (te_load_meets(load, &stats->pending[i])) continue;
    stats->pending[kept] = stats->pending[i];
    stats->pending_sites[kept++] = stats->pending_sites[i];
  }
  stats->prefetches_used += stats->pending_count - kept;
  stats->pending_count = kept;
}

static void add_prefetch(te_xe_stats *stats, const te_footprint *footprint, te_site site) {
  stats->block_bytes_prefetched += footprint->rows * footprint->row_bytes;
  if (stats->pending_count == TE_PREFETCH_WINDOW) {
    memmove(stats->pending, stats->pending + 1, --stats->pending_count * sizeof *footprint);
    memmove(stats->pending_sites, stats->pending_sites + 1, stats->pending_count * sizeof site);
  }
  stats->pending_sites[stats->pending_count] = site;
  stats->pending[stats->pending_count++] = *footprint;
}

void te_xe_stats_step(te_xe_stats *stats, const te_event *event) {
  const tileemu_opcode opcode = event->op->opcode;
  te_xe_timing_step(&stats->timing, event);
  if (opcode == TILEEMU_OP_DPAS) stats->dpas_rows += event->op->dpas.rows;
  if (opcode == TILEEMU_OP_LOAD2D) stats->block_bytes_loaded += event->bytes;
  if (opcode == TILEEMU_OP_STORE2D) stats->block_bytes_stored += event->bytes;
  if (opcode == TILEEMU_OP_PREFETCH2D) {
    if (event->footprint_count) add_prefetch(stats, &event->footprints[0], event->op->site);
    return;
  }
  stats->bytes_clipped += event->xe.clipped_bytes;
  stats->bank_conflicts += event->xe.bank_conflicts;
  if (event->local)
    stats->local_bytes += event->bytes;
  else if (stats->pending_count && event->access == TE_ACCESS_READ)
    use_prefetches(stats, event);
}

void te_xe_stats_add(te_xe_stats *total, const te_xe_stats *part) {
  total->dpas_rows += part->dpas_rows;
  total->block_bytes_loaded += part->block_bytes_loaded;
  total->block_bytes_stored += part->block_bytes_stored;
  total->block_bytes_prefetched += part->block_bytes_prefetched;
  total->bytes_clipped += part->bytes_clipped;
  total->prefetches_used += part->prefetches_used;
  total->local_bytes += part->local_bytes;
  total->bank_conflicts += part->bank_conflicts;
  te_xe_timing_add(&total->timing, &part->timing);
}
