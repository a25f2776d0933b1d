/* Which Xe ops are legal, and which registers each uses. */
#include "core/xe_step.h"

static const te_fault legal = {TILEEMU_OK, TE_RULE_NONE, {0}};

static te_fault broken(te_xe_rule rule) {
  return te_xe_illegal(rule, 0, 0, 0);
}

static te_register_range range_of(te_xe_operand operand, uint32_t elements) {
  return (te_register_range){operand.offset, elements * te_types[operand.type].bits / 8};
}

/* A number too large for the range stays outside every register file. */
static te_register_range registers_from(uint32_t reg, uint32_t size) {
  const uint32_t most = UINT32_MAX / TE_GRF_BYTES;
  return (te_register_range){(reg < most ? reg : most) * TE_GRF_BYTES, size};
}

static te_register_use moving(bool loads, te_register_range data) {
  return loads ? (te_register_use){.written = data} : (te_register_use){.read = {data}};
}

static te_register_use dpas_use(const te_dpas_operands *dpas) {
  const uint32_t k = te_dpas_k(dpas->b.type, dpas->a.type), sums = dpas->rows * TE_DPAS_COLUMNS;
  return (te_register_use){range_of(dpas->d, sums),
                           {dpas->null_c ? (te_register_range){0, 0} : range_of(dpas->c, sums),
                            range_of(dpas->b, k * TE_DPAS_COLUMNS), range_of(dpas->a, dpas->rows * k)}};
}

static te_register_use lanes_use(const te_lanes_operands *lanes, bool loads) {
  const te_lanes_layout layout = te_lanes_layout_of(&lanes->shape);
  const uint32_t size =
      (lanes->shape.count - 1) * layout.element_stride + lanes->shape.lanes * layout.lane_stride;
  te_register_use use = moving(loads, registers_from(lanes->reg, size));
  if (!lanes->shape.block) use.read[1] = range_of(lanes->offsets, lanes->shape.lanes);
  return use;
}

static te_register_use dot_use(const te_dot_operands *dot, bool accumulates) {
  const uint32_t components = dot->lanes * dot->components;
  return (te_register_use){range_of(dot->d, dot->lanes),
                           {accumulates ? range_of(dot->c, dot->lanes) : (te_register_range){0, 0},
                            range_of(dot->b, components), range_of(dot->a, components)}};
}

te_register_use te_xe_register_use(const te_op *op) {
  switch (op->opcode) {
  case TILEEMU_OP_DPAS:
    return dpas_use(&op->dpas);
  case TILEEMU_OP_LOAD2D:
  case TILEEMU_OP_STORE2D:
    return moving(op->opcode == TILEEMU_OP_LOAD2D,
                  registers_from(op->block.reg, op->block.shape.count * te_block_stride(&op->block.shape)));
  case TILEEMU_OP_PREFETCH2D:
    return (te_register_use){0};
  case TILEEMU_OP_GATHER:
  case TILEEMU_OP_SCATTER:
    return lanes_use(&op->lanes, op->opcode == TILEEMU_OP_GATHER);
  case TILEEMU_OP_LOAD_MATRIX:
  case TILEEMU_OP_STORE_MATRIX:
    return moving(
        op->opcode == TILEEMU_OP_LOAD_MATRIX,
        registers_from(op->matrix.reg, op->matrix.height * op->matrix.width * op->matrix.element_bits / 8));
  default:
    return dot_use(&op->dot, te_dot_saturates(op->opcode));
  }
}

static bool misaligned(te_xe_operand operand, uint32_t multiple, char letter, te_fault *fault) {
  if ((operand.offset & (multiple - 1)) == 0) return false;
  *fault = te_xe_illegal(TE_XE_ALIGNMENT, operand.offset, multiple, (uint64_t)letter);
  return true;
}

static uint32_t bytes_of(te_xe_operand operand, uint32_t elements) {
  return range_of(operand, elements).size;
}

static te_fault check_dpas(const te_xe_target *target, const te_dpas_operands *dpas) {
  if (dpas->depth != TE_DPAS_DEPTH || dpas->rows - 1 >= TE_DPAS_MAX_ROWS) return broken(TE_XE_DPAS_SHAPE);
  const uint32_t k = te_dpas_k(dpas->b.type, dpas->a.type);
  if (k == 0 || !te_dpas_accumulates(dpas->a.type, dpas->d.type) ||
      (!dpas->null_c && !te_dpas_accumulates(dpas->a.type, dpas->c.type)))
    return broken(TE_XE_DPAS_TYPES);
  const bool whole_register = target->full_dpas_aligns_a && dpas->rows == TE_DPAS_MAX_ROWS;
  te_fault fault;
  if (misaligned(dpas->d, bytes_of(dpas->d, TE_DPAS_COLUMNS), 'D', &fault) ||
      (!dpas->null_c && misaligned(dpas->c, bytes_of(dpas->c, TE_DPAS_COLUMNS), 'C', &fault)) ||
      misaligned(dpas->b, TE_GRF_BYTES, 'B', &fault) ||
      misaligned(dpas->a, whole_register ? TE_GRF_BYTES : bytes_of(dpas->a, k), 'A', &fault))
    return fault;
  return legal;
}

static te_fault check_lanes(tileemu_rules rules, const te_lanes_operands *lanes) {
  if (!te_lanes_legal(rules, &lanes->shape)) return broken(TE_XE_LANES_SHAPE);
  if (lanes->shape.block) return legal;
  const te_type_info *type = &te_types[lanes->offsets.type];
  if (type->type_class == TE_FLOAT || type->bits < 16) return broken(TE_XE_OFFSET_TYPE);
  te_fault fault;
  return misaligned(lanes->offsets, TE_GRF_BYTES, 'O', &fault) ? fault : legal;
}

static bool layout_legal(const te_matrix_layout *layout) {
  if (layout->rows - 1 >= TE_MAX_MATRIX_SIDE || layout->columns - 1 >= TE_MAX_MATRIX_SIDE) return false;
  if (layout->block_rows == 0 || layout->block_columns == 0)
    return layout->block_rows == layout->block_columns;
  return layout->rows % layout->block_rows == 0 && layout->columns % layout->block_columns == 0;
}

static te_fault check_matrix(const te_matrix_operands *matrix) {
  if (!layout_legal(&matrix->layout)) return broken(TE_XE_MATRIX_LAYOUT);
  if (!te_is_element_width(matrix->element_bits) ||
      (uint64_t)matrix->height * matrix->width - 1 >= TE_MAX_TILE_ELEMENTS)
    return broken(TE_XE_MATRIX_TILE);
  const uint32_t blocks = te_matrix_blocks(matrix);
  return blocks > TE_MAX_FOOTPRINTS ? te_xe_illegal(TE_XE_MATRIX_BLOCKS, blocks, 0, 0) : legal;
}

te_dot_form te_dot_form_of(const te_op *op) {
  const te_dot_operands *dot = &op->dot;
  return (te_dot_form){op->opcode,  dot->d.type,     dot->a.type, dot->b.type,
                       dot->c.type, dot->components, dot->packed};
}

static te_fault check_dot(const te_op *op) {
  const te_dot_operands *dot = &op->dot;
  const te_dot_form form = te_dot_form_of(op);
  const te_dot_error error = te_dot_check(&form);
  if (error != TE_DOT_VALID) return te_xe_illegal(TE_XE_DOT_FORM, error, 0, 0);
  if (dot->lanes - 1 >= TE_MAX_LANES) return broken(TE_XE_DOT_LANES);
  te_fault fault;
  if (misaligned(dot->d, bytes_of(dot->d, 1), 'D', &fault) ||
      misaligned(dot->a, bytes_of(dot->a, 1), 'A', &fault) ||
      misaligned(dot->b, bytes_of(dot->b, 1), 'B', &fault) ||
      (te_dot_saturates(op->opcode) && misaligned(dot->c, bytes_of(dot->c, 1), 'C', &fault)))
    return fault;
  return legal;
}

static te_fault check_form(const te_settings *settings, const te_op *op) {
  switch (te_ops[op->opcode].form) {
  case TE_FORM_DPAS:
    return check_dpas(te_xe_target_of(settings->target), &op->dpas);
  case TE_FORM_BLOCK:
    return te_block_legal(settings->target, settings->rules, op->opcode, &op->block.shape)
               ? legal
               : broken(TE_XE_BLOCK_SHAPE);
  case TE_FORM_LANES:
    return check_lanes(settings->rules, &op->lanes);
  case TE_FORM_MATRIX:
    return check_matrix(&op->matrix);
  default:
    return check_dot(op);
  }
}

te_fault te_xe_validate(const te_settings *settings, const te_op *op) {
  const te_fault fault = check_form(settings, op);
  if (fault.kind != TILEEMU_OK) return fault;
  const te_register_use use = te_xe_register_use(op);
  for (uint32_t i = 0; i < 4; i++) {
    const te_register_range range = i == 0 ? use.written : use.read[i - 1];
    if ((uint64_t)range.offset + range.size > settings->registers * TE_GRF_BYTES)
      return te_xe_illegal(TE_XE_REGISTER_RANGE, range.offset, range.size, settings->registers);
  }
  return legal;
}
