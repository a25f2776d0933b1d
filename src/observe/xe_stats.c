/* The statistics of the Xe unit: counts, prefetches that no load used, and a cycle estimate. */
#include "observe/xe_stats.h"
#include "core/xe/xe.h"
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

static void use_prefetches(te_xe_stats *stats, const te_footprint *loaded) {
  uint32_t kept = 0;
  for (uint32_t i = 0; i < stats->pending_count; i++) {
    if (footprints_meet(&stats->pending[i], loaded)) continue;
    if (kept != i) stats->pending[kept] = stats->pending[i];
    kept++;
  }
  stats->prefetches_used += stats->pending_count - kept;
  stats->pending_count = kept;
}

static void add_prefetch(te_xe_stats *stats, const te_footprint *footprint) {
  stats->block_bytes_prefetched += footprint->rows * footprint->row_bytes;
  if (stats->pending_count == TE_PREFETCH_WINDOW)
    memmove(stats->pending, stats->pending + 1, --stats->pending_count * sizeof *footprint);
  stats->pending[stats->pending_count++] = *footprint;
}

static uint64_t later(uint64_t x, uint64_t y) {
  return x > y ? x : y;
}

static uint32_t end_register(te_register_range range) {
  return (range.offset + range.size + TE_GRF_BYTES - 1) / TE_GRF_BYTES;
}

static uint32_t end_of_run(const te_xe_timing *timing, uint32_t reg) {
  return TE_GRF_MAX - timing->past_run[reg];
}

static void wait_for(const te_xe_timing *timing, te_register_range range, uint64_t start[TE_XE_TARGETS]) {
  uint64_t pvc = start[0], bmg = start[1];
  for (uint32_t reg = range.offset / TE_GRF_BYTES, end = end_register(range); reg < end;
       reg = end_of_run(timing, reg)) {
    pvc = later(pvc, timing->ready[reg][0]);
    bmg = later(bmg, timing->ready[reg][1]);
  }
  start[0] = pvc;
  start[1] = bmg;
}

static void set_ready(te_xe_timing *timing, te_register_range range, const uint64_t times[TE_XE_TARGETS]) {
  const uint32_t first = range.offset / TE_GRF_BYTES, end = end_register(range);
  for (uint32_t reg = first; reg-- > 0 && end_of_run(timing, reg) > first;)
    timing->past_run[reg] = (uint8_t)(TE_GRF_MAX - first);
  for (uint32_t reg = first; reg < end; reg++) {
    memcpy(timing->ready[reg], times, sizeof timing->ready[reg]);
    timing->past_run[reg] = (uint8_t)(TE_GRF_MAX - end);
  }
}

/* Issues the op at `start` or when its unit is free, and gives the time of its result. No figure is public
 * for the length of a message: it is taken to move one register a cycle. */
static uint64_t issue(te_xe_timing *timing, uint32_t which, const te_event *event, uint64_t start) {
  const te_xe_target *target = te_xe_target_of((tileemu_target)(TILEEMU_PVC + which));
  const te_op *op = event->op;
  uint32_t latency = target->alu_latency;
  if (op->opcode == TILEEMU_OP_DPAS) {
    const uint32_t cycles = op->dpas.rows * target->dpas_cycles_per_row;
    start = later(start, timing->matrix_free[which]);
    timing->matrix_free[which] = start + cycles;
    timing->matrix_busy[which] += cycles;
    latency = target->dpas_latency[op->dpas.rows - 1];
  } else if (event->access != TE_ACCESS_NONE) {
    const bool many_lanes =
        te_ops[op->opcode].form == TE_FORM_LANES && op->lanes.shape.lanes > TE_SUBGROUP_SIZE;
    latency = (uint32_t)later(1, (event->bytes + TE_GRF_BYTES - 1) / TE_GRF_BYTES) + event->xe.bank_conflicts;
    start = later(start, timing->memory_free[which]);
    timing->memory_free[which] = start + latency;
    if (event->access == TE_ACCESS_READ)
      latency += event->local ? target->local_latency[many_lanes] : target->load_latency;
  }
  timing->next_issue[which] = start + 1;
  timing->end[which] = later(timing->end[which], start + latency);
  return start + latency;
}

static void time_step(te_xe_timing *timing, const te_event *event) {
  const te_register_use *use = &event->xe.registers;
  uint64_t times[TE_XE_TARGETS];
  memcpy(times, timing->next_issue, sizeof times);
#pragma GCC unroll 3
  for (uint32_t i = 0; i < 3; i++) wait_for(timing, use->read[i], times);
#pragma GCC unroll 2
  for (uint32_t which = 0; which < TE_XE_TARGETS; which++)
    times[which] = issue(timing, which, event, times[which]);
  set_ready(timing, use->written, times);
}

__attribute__((flatten)) void te_xe_stats_step(te_xe_stats *stats, const te_event *event) {
  const tileemu_opcode opcode = event->op->opcode;
  time_step(&stats->timing, event);
  if (opcode == TILEEMU_OP_DPAS) stats->dpas_rows += event->op->dpas.rows;
  if (opcode == TILEEMU_OP_LOAD2D) stats->block_bytes_loaded += event->bytes;
  if (opcode == TILEEMU_OP_STORE2D) stats->block_bytes_stored += event->bytes;
  if (opcode == TILEEMU_OP_PREFETCH2D) {
    if (event->footprint_count) add_prefetch(stats, &event->footprints[0]);
    return;
  }
  stats->bytes_clipped += event->xe.clipped_bytes;
  stats->bank_conflicts += event->xe.bank_conflicts;
  if (event->local)
    stats->local_bytes += event->bytes;
  else if (event->access == TE_ACCESS_READ)
    for (uint32_t i = 0; i < event->footprint_count; i++) use_prefetches(stats, &event->footprints[i]);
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
  for (uint32_t which = 0; which < TE_XE_TARGETS; which++) {
    total->timing.end[which] += part->timing.end[which];
    total->timing.matrix_busy[which] += part->timing.matrix_busy[which];
  }
}
