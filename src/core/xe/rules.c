/* Which Xe ops are legal, and which registers each uses. */
#include "core/xe/step.h"

/* Every check below is true for a legal op, and otherwise sets the fault. */
static bool require(bool holds, te_xe_rule rule, te_fault *fault) {
  if (!holds) *fault = te_xe_illegal(rule, 0, 0, 0);
  return holds;
}

static uint32_t bytes_of(te_xe_operand operand, uint32_t elements) {
  return elements * te_types[operand.type].bits / 8;
}

static bool aligned(te_xe_operand operand, uint32_t multiple, char letter, te_fault *fault) {
  if ((operand.offset & (multiple - 1)) == 0) return true;
  *fault = te_xe_illegal(TE_XE_ALIGNMENT, operand.offset, multiple, (uint64_t)letter);
  return false;
}

static bool aligned_to_elements(te_xe_operand operand, uint32_t elements, char letter, te_fault *fault) {
  return aligned(operand, bytes_of(operand, elements), letter, fault);
}

static bool check_dpas(const te_xe_target *target, const te_dpas_operands *dpas, te_fault *fault) {
  const uint32_t sums = te_dpas_sums(target, dpas->b.type, dpas->a.type), rows = dpas->rows;
  return require(dpas->depth == TE_DPAS_DEPTH && rows - 1 < target->dpas_rows, TE_XE_DPAS_SHAPE, fault) &&
         require(te_set_has(sums, dpas->d.type) && (dpas->null_c || te_set_has(sums, dpas->c.type)),
                 TE_XE_DPAS_TYPES, fault) &&
         aligned_to_elements(dpas->d, TE_DPAS_COLUMNS, 'D', fault) &&
         (dpas->null_c || aligned_to_elements(dpas->c, TE_DPAS_COLUMNS, 'C', fault)) &&
         aligned(dpas->b, TE_GRF_BYTES, 'B', fault) &&
         (!target->full_dpas_aligns_a || rows < TE_DPAS_MAX_ROWS ||
          aligned(dpas->a, TE_GRF_BYTES, 'A', fault)) &&
         aligned_to_elements(dpas->a, te_dpas_k(dpas->b.type, dpas->a.type), 'A', fault);
}

static bool check_lanes(tileemu_rules rules, const te_lanes_operands *lanes, te_fault *fault) {
  if (!require(te_lanes_legal(rules, &lanes->shape), TE_XE_LANES_SHAPE, fault)) return false;
  if (lanes->shape.block) return true;
  const te_type_info *type = &te_types[lanes->offsets.type];
  return require(type->type_class != TE_FLOAT && type->bits >= 16, TE_XE_OFFSET_TYPE, fault) &&
         aligned(lanes->offsets, TE_GRF_BYTES, 'O', fault);
}

static bool layout_legal(const te_matrix_layout *layout) {
  if (layout->rows - 1 >= TE_MAX_MATRIX_SIDE || layout->columns - 1 >= TE_MAX_MATRIX_SIDE) return false;
  if (layout->block_rows == 0 || layout->block_columns == 0)
    return layout->block_rows == layout->block_columns;
  return layout->rows % layout->block_rows == 0 && layout->columns % layout->block_columns == 0;
}

static bool check_matrix(const te_matrix_operands *matrix, te_fault *fault) {
  const uint64_t elements = (uint64_t)matrix->height * matrix->width;
  return require(layout_legal(&matrix->layout), TE_XE_MATRIX_LAYOUT, fault) &&
         require(te_is_element_width(matrix->element_bits) && elements - 1 < TE_MAX_TILE_ELEMENTS,
                 TE_XE_MATRIX_TILE, fault) &&
         require(te_matrix_blocks(matrix) <= TE_MAX_FOOTPRINTS, TE_XE_MATRIX_BLOCKS, fault);
}

te_dot_form te_dot_form_of(const te_op *op) {
  const te_dot_operands *dot = &op->dot;
  return (te_dot_form){op->opcode,  dot->d.type,     dot->a.type, dot->b.type,
                       dot->c.type, dot->components, dot->packed};
}

static bool check_dot(const te_op *op, te_fault *fault) {
  const te_dot_operands *dot = &op->dot;
  const te_dot_form form = te_dot_form_of(op);
  return require(te_dot_check(&form) == TE_DOT_VALID, TE_XE_DOT_FORM, fault) &&
         require(dot->lanes - 1 < TE_MAX_LANES, TE_XE_DOT_LANES, fault) &&
         aligned_to_elements(dot->d, 1, 'D', fault) && aligned_to_elements(dot->a, 1, 'A', fault) &&
         aligned_to_elements(dot->b, 1, 'B', fault) &&
         (!te_dot_saturates(op->opcode) || aligned_to_elements(dot->c, 1, 'C', fault));
}

static bool check_form(const te_settings *settings, const te_op *op, te_fault *fault) {
  switch (te_ops[op->opcode].form) {
  case TE_FORM_DPAS:
    return check_dpas(te_xe_target_of(settings->target), &op->dpas, fault);
  case TE_FORM_BLOCK:
    return require(te_block_legal(settings->target, settings->rules, op->opcode, &op->block.shape),
                   TE_XE_BLOCK_SHAPE, fault);
  case TE_FORM_LANES:
    return check_lanes(settings->rules, &op->lanes, fault);
  case TE_FORM_MATRIX:
    return check_matrix(&op->matrix, fault);
  default:
    return check_dot(op, fault);
  }
}

static te_register_range range_of(te_xe_operand operand, uint32_t elements) {
  return (te_register_range){operand.offset, bytes_of(operand, elements)};
}

/* What a load writes or a store reads. A register number too large for a range stays outside every file. */
static void use_data(bool loads, uint32_t reg, uint32_t size, te_register_use *use) {
  const uint32_t most = UINT32_MAX / TE_GRF_BYTES;
  *(loads ? &use->written : &use->read[0]) =
      (te_register_range){(reg < most ? reg : most) * TE_GRF_BYTES, size};
}

static void use_dpas(const te_dpas_operands *dpas, te_register_use *use) {
  const uint32_t k = te_dpas_k(dpas->b.type, dpas->a.type);
  use->written = range_of(dpas->d, dpas->rows * TE_DPAS_COLUMNS);
  if (!dpas->null_c) use->read[0] = range_of(dpas->c, dpas->rows * TE_DPAS_COLUMNS);
  use->read[1] = range_of(dpas->b, k * TE_DPAS_COLUMNS);
  use->read[2] = range_of(dpas->a, dpas->rows * k);
}

static void use_lanes(bool loads, const te_lanes_operands *lanes, te_register_use *use) {
  const te_lanes_layout layout = te_lanes_layout_of(&lanes->shape);
  use_data(loads, lanes->reg,
           (lanes->shape.count - 1) * layout.element_stride + lanes->shape.lanes * layout.lane_stride, use);
  if (!lanes->shape.block) use->read[1] = range_of(lanes->offsets, lanes->shape.lanes);
}

static void use_dot(bool accumulates, const te_dot_operands *dot, te_register_use *use) {
  use->written = range_of(dot->d, dot->lanes);
  if (accumulates) use->read[0] = range_of(dot->c, dot->lanes);
  use->read[1] = range_of(dot->b, dot->lanes * dot->components);
  use->read[2] = range_of(dot->a, dot->lanes * dot->components);
}

static void use_form(const te_op *op, te_register_use *use) {
  *use = (te_register_use){0};
  switch (te_ops[op->opcode].form) {
  case TE_FORM_DPAS:
    use_dpas(&op->dpas, use);
    break;
  case TE_FORM_BLOCK:
    if (op->opcode != TILEEMU_OP_PREFETCH2D)
      use_data(op->opcode == TILEEMU_OP_LOAD2D, op->block.reg,
               op->block.shape.count * te_block_stride(&op->block.shape), use);
    break;
  case TE_FORM_LANES:
    use_lanes(op->opcode == TILEEMU_OP_GATHER, &op->lanes, use);
    break;
  case TE_FORM_MATRIX:
    use_data(op->opcode == TILEEMU_OP_LOAD_MATRIX, op->matrix.reg,
             op->matrix.height * op->matrix.width * op->matrix.element_bits / 8, use);
    break;
  default:
    use_dot(te_dot_saturates(op->opcode), &op->dot, use);
  }
}

static bool inside(const te_register_range *range, uint32_t registers, te_fault *fault) {
  if ((uint64_t)range->offset + range->size <= registers * TE_GRF_BYTES) return true;
  *fault = te_xe_illegal(TE_XE_REGISTER_RANGE, range->offset, range->size, registers);
  return false;
}

static bool check(const te_settings *settings, const te_op *op, te_register_use *use, te_fault *fault) {
  const uint32_t registers = settings->registers;
  if (!check_form(settings, op, fault)) return false;
  use_form(op, use);
  return inside(&use->written, registers, fault) && inside(&use->read[0], registers, fault) &&
         inside(&use->read[1], registers, fault) && inside(&use->read[2], registers, fault);
}

te_fault te_xe_validate(const te_settings *settings, const te_op *op) {
  if (!te_is_target_of(TE_FAMILY_XE, settings->target))
    return (te_fault){TILEEMU_FAULT_UD, TE_RULE_FEATURE, {TE_FEATURE_XE, settings->target}};
  te_register_use use;
  te_fault fault = {TILEEMU_OK, TE_RULE_NONE, {0}};
  check(settings, op, &use, &fault);
  return fault;
}

te_register_use te_xe_register_use(const te_op *op) {
  te_register_use use;
  use_form(op, &use);
  return use;
}

__attribute__((flatten)) bool te_xe_begin(const te_machine *machine, te_event *event) {
  event->xe.clipped_bytes = event->xe.bank_conflicts = event->xe.noted_lanes = 0;
  return check(&machine->settings, event->op, &event->xe.registers, &event->fault);
}
