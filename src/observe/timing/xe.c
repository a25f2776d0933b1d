/* The Xe cycle estimate: a scoreboard over the latencies of Intel's graphics compiler. */
#include "observe/timing/xe.h"
#include <string.h>

static uint64_t later(uint64_t x, uint64_t y) {
  return x > y ? x : y;
}

static uint32_t end_of_run(const te_xe_timing *timing, uint32_t reg) {
  return TE_GRF_MAX - timing->past_run[reg];
}

static void wait_for(const te_xe_timing *timing, te_register_range range,
                     uint64_t start[TE_XE_TARGET_COUNT]) {
  for (uint32_t reg = te_first_register(range), end = te_end_register(range); reg < end;
       reg = end_of_run(timing, reg)) {
#pragma GCC unroll 8
    for (uint32_t which = 0; which < TE_XE_TARGET_COUNT; which++)
      start[which] = later(start[which], timing->ready[reg][which]);
  }
}

static void set_ready(te_xe_timing *timing, te_register_range range,
                      const uint64_t times[TE_XE_TARGET_COUNT]) {
  const uint32_t first = te_first_register(range), end = te_end_register(range);
  for (uint32_t reg = first; reg-- > 0 && end_of_run(timing, reg) > first;)
    timing->past_run[reg] = (uint8_t)(TE_GRF_MAX - first);
  for (uint32_t reg = first; reg < end; reg++) {
    memcpy(timing->ready[reg], times, sizeof timing->ready[reg]);
    timing->past_run[reg] = (uint8_t)(TE_GRF_MAX - end);
  }
}

/* Issues the op at `start` or when its unit is free, and gives the time of its result. */
static uint64_t issue(te_xe_timing *timing, uint32_t which, const te_event *event, uint64_t start) {
  const te_xe_target *target = &te_xe_targets[which];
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
    latency = te_xe_message_cycles(event) + event->xe.bank_conflicts;
    start = later(start, timing->memory_free[which]);
    timing->memory_free[which] = start + latency;
    if (event->access == TE_ACCESS_READ)
      latency += event->local ? target->local_latency[many_lanes] : target->load_latency;
  }
  timing->next_issue[which] = start + 1;
  timing->end[which] = later(timing->end[which], start + latency);
  return start + latency;
}

__attribute__((flatten)) void te_xe_timing_step(te_xe_timing *timing, const te_event *event) {
  const te_register_use *use = &event->xe.registers;
  uint64_t times[TE_XE_TARGET_COUNT];
  memcpy(times, timing->next_issue, sizeof times);
#pragma GCC unroll 3
  for (uint32_t i = 0; i < 3; i++) wait_for(timing, use->read[i], times);
#pragma GCC unroll 8
  for (uint32_t which = 0; which < TE_XE_TARGET_COUNT; which++)
    times[which] = issue(timing, which, event, times[which]);
  set_ready(timing, use->written, times);
}

void te_xe_timing_drain(te_xe_timing *timing) {
  memcpy(timing->next_issue, timing->end, sizeof timing->end);
}

void te_xe_timing_add(te_xe_timing *total, const te_xe_timing *part) {
  for (uint32_t which = 0; which < TE_XE_TARGET_COUNT; which++) {
    total->end[which] += part->end[which];
    total->matrix_busy[which] += part->matrix_busy[which];
  }
}
