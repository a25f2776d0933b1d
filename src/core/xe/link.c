/* From a register byte of an Xe load or store to the memory byte that it moves to or from. */
#include "core/xe/step.h"

/* In all three, `offset` counts from the op's first register. */

static te_byte_link block_link(const te_xe_target *target, const te_block_operands *block, uint32_t offset,
                               uint64_t *address) {
  const te_block_shape *shape = &block->shape;
  const uint32_t bytes = shape->element_bits / 8, size = te_block_bytes(shape),
                 stride = te_block_stride(shape), within = offset % stride;
  if (within >= size && size < TE_GRF_BYTES && !target->zeroes_block_tail) return TE_LINK_NONE;
  uint32_t row, column;
  if (!te_block_position(shape, within / bytes, &row, &column)) return TE_LINK_PADDING;
  const te_block_window window = te_block_clip(block);
  const uint32_t byte =
      (offset / stride * shape->width + column) * bytes + within % bytes - window.first_byte;
  row -= window.first_row;
  if (row >= window.footprint.rows || byte >= window.footprint.row_bytes) return TE_LINK_CLIPPED;
  *address = te_row_address(&window.footprint, row) + byte;
  return TE_LINK_MEMORY;
}

static te_byte_link lanes_link(const te_machine *machine, const te_lanes_operands *lanes, uint32_t offset,
                               uint64_t *address) {
  const te_lanes_layout layout = te_lanes_layout_of(&lanes->shape);
  const uint32_t bytes = lanes->shape.element_bits / 8, byte = offset % layout.lane_stride,
                 lane = offset % layout.element_stride / layout.lane_stride;
  if (lane >= lanes->shape.lanes) return TE_LINK_NONE;
  if (!(lanes->mask >> lane & 1)) return lanes->zero_masked ? TE_LINK_CLIPPED : TE_LINK_NONE;
  if (byte >= bytes) return TE_LINK_PADDING;
  *address = te_lane_address(machine, lanes, lane) + offset / layout.element_stride * bytes + byte;
  return TE_LINK_MEMORY;
}

static te_byte_link matrix_link(const te_matrix_operands *matrix, uint32_t offset, uint64_t *address) {
  const uint32_t bytes = matrix->element_bits / 8;
  *address = te_matrix_element_offset(matrix, offset / bytes) + offset % bytes;
  return TE_LINK_MEMORY;
}

te_byte_link te_xe_byte_link(const te_machine *machine, const te_op *op, uint32_t offset, uint64_t *address) {
  const te_register_use use = te_xe_register_use(op);
  const te_register_range data = use.written.size ? use.written : use.read[0];
  offset -= data.offset;
  if (offset >= data.size) return TE_LINK_NONE;
  switch (te_ops[op->opcode].form) {
  case TE_FORM_BLOCK:
    return block_link(te_xe_target_of(machine->settings.target), &op->block, offset, address);
  case TE_FORM_LANES:
    return lanes_link(machine, &op->lanes, offset, address);
  case TE_FORM_MATRIX:
    return matrix_link(&op->matrix, offset, address);
  default:
    return TE_LINK_NONE;
  }
}
