/* Moves operands between the lanes of a sub-group and the Xe register file.
 *
 * A kernel has no registers yet, so they are handed out in rotation. An operand whose bytes are still there,
 * from the op that made it, is used where it lies. A recording thus reads like compiled code, and the
 * debugger can follow a value back to its load. */
#ifndef TE_KERNEL_RUN_REGISTERS_H
#define TE_KERNEL_RUN_REGISTERS_H

#include "kernel/run/call_site.h"

enum { TE_REGISTER_HINT_BITS = 12, TE_MAX_PINNED = 3 };

/* All zero is the start. */
typedef struct te_registers {
  uint32_t next;
  uint8_t hints[1 << TE_REGISTER_HINT_BITS]; /* from a hash of some bytes to a register that had them */
  uint8_t filled[TE_GRF_MAX];                /* the bytes of each that this work-group has set */
  uint32_t pinned_count;
  struct {
    uint32_t first, end;
  } pinned[TE_MAX_PINNED]; /* the operands of the op that is being put together */
} te_registers;

/* Starts a work-group. Which registers it gets must not depend on the one that ran before. */
void te_registers_forget(te_registers *registers);

/* Starts an op. The next two return a byte offset, at the start of a register, and keep clear of its
 * operands. `bytes` may lie in the register file already. */
void te_registers_begin(te_registers *registers);
uint32_t te_registers_operand(te_worker *worker, const uint8_t *bytes, uint32_t size);
uint32_t te_registers_result(te_registers *registers, uint32_t size);

/* Makes the registers of a result known to te_registers_operand. */
void te_registers_publish(te_worker *worker, uint32_t offset, uint32_t size);

static inline te_lane_view te_slot_view(const te_frame_slot *slot) {
  return (te_lane_view){.unit_bytes = te_types[slot->type].bits / 8, .units = slot->components};
}

/* In a full sub-group of n lanes, unit i of lane l, at `offset` in its frame, is unit n * i + l of the image.
 */
void te_lanes_to_image(const te_collective *collective, uint32_t offset, te_lane_view view, uint8_t *image);
void te_image_to_lanes(const te_collective *collective, uint32_t offset, te_lane_view view,
                       const uint8_t *image);

#endif
