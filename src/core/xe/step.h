/* What the Xe instructions share: the start of a step, and the way to global and local memory. */
#ifndef TE_CORE_XE_STEP_H
#define TE_CORE_XE_STEP_H

#include "core/xe/xe.h"

/* Validates the op and starts its Xe effects. False after a fault. */
bool te_xe_begin(const te_machine *machine, te_event *event);

/* These work in the memory that event->local names, and add what they access to the event. */

/* The host address of row 0, or NULL with the event unchanged. */
uint8_t *te_xe_map(const te_machine *machine, te_event *event, const te_footprint *footprint);

/* Copies each row to or from `rows`, `pitch` bytes apart, as event->access says. False after a page fault,
 * which names row r as `first_row` + r. */
bool te_xe_transfer(const te_machine *machine, te_event *event, const te_footprint *footprint,
                    uint32_t first_row, uint8_t *rows, uint32_t pitch);

/* The register bytes from one element of a lane to its next, and from one lane to the next. */
typedef struct te_lanes_layout {
  uint32_t element_stride, lane_stride;
} te_lanes_layout;

static inline te_lanes_layout te_lanes_layout_of(const te_lanes_shape *shape) {
  const uint32_t unit = te_lanes_unit(shape);
  return (te_lanes_layout){shape->block ? unit : te_lanes_run(shape), unit};
}

/* The offset in local memory of the element that lies at `index` in a tile's registers. */
uint64_t te_matrix_element_offset(const te_matrix_operands *matrix, uint32_t index);

/* How many blocks of its layout a tile touches. */
uint32_t te_matrix_blocks(const te_matrix_operands *matrix);

/* x86-64 builds only. */
te_block_arrange_fn te_block_arrange_avx2, te_block_arrange_avx512;

#endif
