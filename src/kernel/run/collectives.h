/* What each collective does once its lanes have met. */
#ifndef TE_KERNEL_RUN_COLLECTIVES_H
#define TE_KERNEL_RUN_COLLECTIVES_H

#include "kernel/run/call_site.h"
#include <string.h>

/* Each of these is an op on the machine. Their operands are the builtins' own, but that the values which a 2D
 * block write takes through a pointer are its last operand, and those of a read are its result. */
te_collective_fn te_meet_dpas, te_meet_block, te_meet_run, te_meet_dot;

/* These only move and combine the lanes' values. */
te_collective_fn te_meet_shuffle, te_meet_broadcast, te_meet_reduction, te_meet_ballot;

/* A scalar operand of a lane, zero-extended. */
static inline uint64_t te_lane_scalar(const te_lane *lane, const te_slot *slot) {
  uint64_t bits = 0;
  memcpy(&bits, lane->frame + slot->offset, slot->bytes < sizeof bits ? slot->bytes : sizeof bits);
  return bits;
}

/* Warns if the lanes disagree in `count` operands, from `first` on. The first lane's are then used. */
void te_expect_uniform(const te_meeting *meeting, uint32_t first, uint32_t count);

#endif
