/* What each collective does once its lanes have met. */
#ifndef TE_KERNEL_RUN_COLLECTIVES_H
#define TE_KERNEL_RUN_COLLECTIVES_H

#include "kernel/run/hooks.h"
#include <string.h>

/* Each of these is an op on the machine. Their operands are the builtins' own, but that the values which a 2D
 * block write takes through a pointer are its last operand, and those of a read are its result. The first two
 * run only in bundles. */
te_collective_fn te_run_dpas, te_run_block_2d, te_run_block_1d, te_run_dot;

/* Gives the lanes their operand's register image, in units of the result's size. */
te_collective_fn te_run_regroup;

/* Loads or stores one tile of a cooperative matrix. The operands are a te_tile_arguments, and then the values
 * of a store. */
te_collective_fn te_run_tile;

/* All count elements as they lie in memory. The bounds are those of a checked access. */
typedef struct __attribute__((packed)) te_tile_arguments {
  uint64_t address;
  int32_t row, column;
  uint32_t order; /* a te_matrix_order, if the kernel is right */
  uint32_t height, width;
  int64_t stride;
} te_tile_arguments;

enum { TE_TILE_OPERANDS = 7 };

/* These only move and combine the lanes' values. */
te_collective_fn te_run_shuffle, te_run_broadcast, te_run_reduction, te_run_ballot, te_run_all_equal;

/* A scalar operand of a lane, zero-extended. */
static inline uint64_t te_lane_scalar(const te_work_item *lane, const te_frame_slot *slot) {
  uint64_t bits = 0;
  memcpy(&bits, lane->frame + slot->offset, slot->bytes < sizeof bits ? slot->bytes : sizeof bits);
  return bits;
}

/* Warns if the lanes disagree in `count` operands, from `first` on. The first lane's are then used. */
void te_expect_uniform(const te_collective *collective, uint32_t first, uint32_t count);

#endif
