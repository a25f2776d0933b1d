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
  for (uint32_t reg = te_first_register(range), end = te_end_register(range); reg < end;) {
    reg = end_of_run(timing, reg);
#pragma GCC unroll 8
    for (uint32_t which = 0; which < TE_XE_TARGET_COUNT; which++)
      start[which] = later(start[which], timing->ready[reg - 1][which]);
  }
}

/* Makes the registers from `first` up to `end` a run. A call of memset would cost more. */
static void make_run(te_xe_timing *timing, uint32_t first, uint32_t end,
                     const uint64_t times[TE_XE_TARGET_COUNT]) {
  const uint64_t past = UINT64_C(0x0101010101010101) * (TE_GRF_MAX - end);
  uint8_t *at = timing->past_run + first;
  uint32_t left = end - first;
  for (; left >= sizeof past; left -= sizeof past, at += sizeof past) memcpy(at, &past, sizeof past);
  if (left & 4) at = (uint8_t *)memcpy(at, &past, 4) + 4;
  if (left & 2) at = (uint8_t *)memcpy(at, &past, 2) + 2;
  if (left & 1) *at = (uint8_t)past;
#pragma GCC unroll 8
  for (uint32_t which = 0; which < TE_XE_TARGET_COUNT; which++) timing->ready[end - 1][which] = times[which];
}

static void set_ready(te_xe_timing *timing, te_register_range range,
                      const uint64_t times[TE_XE_TARGET_COUNT]) {
  if (range.size == 0) return;
  const uint32_t first = te_first_register(range);
  uint32_t cut = first; /* where the run starts that this one cuts short */
  while (cut > 0 && end_of_run(timing, cut - 1) > first) cut--;
  if (cut < first) make_run(timing, cut, first, timing->ready[end_of_run(timing, cut) - 1]);
  make_run(timing, first, te_end_register(range), times);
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
