/* The Xe cycle estimate: a scoreboard over the latencies of Intel's graphics compiler. */
#ifndef TE_OBSERVE_TIMING_XE_H
#define TE_OBSERVE_TIMING_XE_H

#include "core/machine.h"

/* One thread alone, issuing in order and waiting for its registers. All in cycles from the start. Every run
 * is timed for each row of te_xe_targets. */
typedef struct te_xe_timing {
  uint64_t end[TE_XE_TARGET_COUNT], matrix_busy[TE_XE_TARGET_COUNT];
  uint64_t next_issue[TE_XE_TARGET_COUNT], matrix_free[TE_XE_TARGET_COUNT], memory_free[TE_XE_TARGET_COUNT];
  /* Neighbours that one op wrote are a run, and are ready together: the last of them has the time. */
  uint64_t ready[TE_GRF_MAX][TE_XE_TARGET_COUNT];
  uint8_t past_run[TE_GRF_MAX]; /* how many registers of the file lie after each one's run */
} te_xe_timing;

/* No figure is public for the length of a message: it is taken to move one register a cycle. */
static inline uint32_t te_xe_message_cycles(const te_event *event) {
  return event->bytes ? te_registers_for(event->bytes) : 1;
}

/* For an Xe op that completed. */
void te_xe_timing_step(te_xe_timing *timing, const te_event *event);

/* Lets nothing issue until all that has been issued is complete. */
void te_xe_timing_drain(te_xe_timing *timing);

void te_xe_timing_add(te_xe_timing *total, const te_xe_timing *part);

#endif
