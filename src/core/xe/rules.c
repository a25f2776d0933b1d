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

/* Notes an operand of `groups` groups of elements, which starts on a multiple of a group's size. */
static bool take(te_xe_operand operand, uint32_t elements, uint32_t groups, char letter,
                 te_register_range *range, te_fault *fault) {
  *range = (te_register_range){operand.offset, groups * bytes_of(operand, elements)};
  return aligned(operand, bytes_of(operand, elements), letter, fault);
}

/* A register number too large for the range stays outside every file. */
static bool take_data(bool loads, uint32_t reg, uint32_t size, te_register_use *use) {
  const uint32_t most = UINT32_MAX / TE_GRF_BYTES;
  *(loads ? &use->written : &use->read[0]) =
      (te_register_range){(reg < most ? reg : most) * TE_GRF_BYTES, size};
  return true;
}

static bool check_dpas(const te_xe_target *target, const te_dpas_operands *dpas, te_register_use *use,
                       te_fault *fault) {
  const uint32_t k = te_dpas_k(dpas->b.type, dpas->a.type), rows = dpas->rows;
  const bool types_suit = k && te_dpas_accumulates(dpas->a.type, dpas->d.type) &&
                          (dpas->null_c || te_dpas_accumulates(dpas->a.type, dpas->c.type));
  use->read[1] = (te_register_range){dpas->b.offset, bytes_of(dpas->b, k * TE_DPAS_COLUMNS)};
  return require(dpas->depth == TE_DPAS_DEPTH && rows - 1 < TE_DPAS_MAX_ROWS, TE_XE_DPAS_SHAPE, fault) &&
         require(types_suit, TE_XE_DPAS_TYPES, fault) &&
         take(dpas->d, TE_DPAS_COLUMNS, rows, 'D', &use->written, fault) &&
         (dpas->null_c || take(dpas->c, TE_DPAS_COLUMNS, rows, 'C', &use->read[0], fault)) &&
         aligned(dpas->b, TE_GRF_BYTES, 'B', fault) &&
         (!target->full_dpas_aligns_a || rows < TE_DPAS_MAX_ROWS ||
          aligned(dpas->a, TE_GRF_BYTES, 'A', fault)) &&
         take(dpas->a, k, rows, 'A', &use->read[2], fault);
}

static bool check_block(const te_settings *settings, const te_op *op, te_register_use *use, te_fault *fault) {
  const te_block_shape *shape = &op->block.shape;
  return require(te_block_legal(settings->target, settings->rules, op->opcode, shape), TE_XE_BLOCK_SHAPE,
                 fault) &&
         (op->opcode == TILEEMU_OP_PREFETCH2D || take_data(op->opcode == TILEEMU_OP_LOAD2D, op->block.reg,
                                                           shape->count * te_block_stride(shape), use));
}

static bool check_lanes(tileemu_rules rules, const te_op *op, te_register_use *use, te_fault *fault) {
  const te_lanes_operands *lanes = &op->lanes;
  if (!require(te_lanes_legal(rules, &lanes->shape), TE_XE_LANES_SHAPE, fault)) return false;
  const te_lanes_layout layout = te_lanes_layout_of(&lanes->shape);
  take_data(op->opcode == TILEEMU_OP_GATHER, lanes->reg,
            (lanes->shape.count - 1) * layout.element_stride + lanes->shape.lanes * layout.lane_stride, use);
  if (lanes->shape.block) return true;
  const te_type_info *type = &te_types[lanes->offsets.type];
  use->read[1] = (te_register_range){lanes->offsets.offset, bytes_of(lanes->offsets, lanes->shape.lanes)};
  return require(type->type_class != TE_FLOAT && type->bits >= 16, TE_XE_OFFSET_TYPE, fault) &&
         aligned(lanes->offsets, TE_GRF_BYTES, 'O', fault);
}

static bool layout_legal(const te_matrix_layout *layout) {
  if (layout->rows - 1 >= TE_MAX_MATRIX_SIDE || layout->columns - 1 >= TE_MAX_MATRIX_SIDE) return false;
  if (layout->block_rows == 0 || layout->block_columns == 0)
    return layout->block_rows == layout->block_columns;
  return layout->rows % layout->block_rows == 0 && layout->columns % layout->block_columns == 0;
}

static bool check_matrix(const te_op *op, te_register_use *use, te_fault *fault) {
  const te_matrix_operands *matrix = &op->matrix;
  const uint64_t elements = (uint64_t)matrix->height * matrix->width;
  return require(layout_legal(&matrix->layout), TE_XE_MATRIX_LAYOUT, fault) &&
         require(te_is_element_width(matrix->element_bits) && elements - 1 < TE_MAX_TILE_ELEMENTS,
                 TE_XE_MATRIX_TILE, fault) &&
         require(te_matrix_blocks(matrix) <= TE_MAX_FOOTPRINTS, TE_XE_MATRIX_BLOCKS, fault) &&
         take_data(op->opcode == TILEEMU_OP_LOAD_MATRIX, matrix->reg,
                   (uint32_t)elements * matrix->element_bits / 8, use);
}

te_dot_form te_dot_form_of(const te_op *op) {
  const te_dot_operands *dot = &op->dot;
  return (te_dot_form){op->opcode,  dot->d.type,     dot->a.type, dot->b.type,
                       dot->c.type, dot->components, dot->packed};
}

static bool check_dot(const te_op *op, te_register_use *use, te_fault *fault) {
  const te_dot_operands *dot = &op->dot;
  const te_dot_form form = te_dot_form_of(op);
  const uint32_t components = dot->lanes * dot->components;
  return require(te_dot_check(&form) == TE_DOT_VALID, TE_XE_DOT_FORM, fault) &&
         require(dot->lanes - 1 < TE_MAX_LANES, TE_XE_DOT_LANES, fault) &&
         take(dot->d, 1, dot->lanes, 'D', &use->written, fault) &&
         take(dot->a, 1, components, 'A', &use->read[2], fault) &&
         take(dot->b, 1, components, 'B', &use->read[1], fault) &&
         (!te_dot_saturates(op->opcode) || take(dot->c, 1, dot->lanes, 'C', &use->read[0], fault));
}

static bool check_form(const te_settings *settings, const te_op *op, te_register_use *use, te_fault *fault) {
  *use = (te_register_use){0};
  switch (te_ops[op->opcode].form) {
  case TE_FORM_DPAS:
    return check_dpas(te_xe_target_of(settings->target), &op->dpas, use, fault);
  case TE_FORM_BLOCK:
    return check_block(settings, op, use, fault);
  case TE_FORM_LANES:
    return check_lanes(settings->rules, op, use, fault);
  case TE_FORM_MATRIX:
    return check_matrix(op, use, fault);
  default:
    return check_dot(op, use, fault);
  }
}

static bool inside(const te_register_range *range, uint32_t registers, te_fault *fault) {
  if ((uint64_t)range->offset + range->size <= registers * TE_GRF_BYTES) return true;
  *fault = te_xe_illegal(TE_XE_REGISTER_RANGE, range->offset, range->size, registers);
  return false;
}

static bool check(const te_settings *settings, const te_op *op, te_register_use *use, te_fault *fault) {
  const uint32_t registers = settings->registers;
  return check_form(settings, op, use, fault) && inside(&use->written, registers, fault) &&
         inside(&use->read[0], registers, fault) && inside(&use->read[1], registers, fault) &&
         inside(&use->read[2], registers, fault);
}

te_fault te_xe_validate(const te_settings *settings, const te_op *op) {
  te_register_use use;
  te_fault fault = {TILEEMU_OK, TE_RULE_NONE, {0}};
  check(settings, op, &use, &fault);
  return fault;
}

te_register_use te_xe_register_use(const te_op *op) {
  /* The checks find the ranges; these settings take whatever any others do. */
  const bool block = te_ops[op->opcode].form == TE_FORM_BLOCK;
  const te_settings laxest = {.target = block ? TILEEMU_BMG : TILEEMU_PVC,
                              .rules = block ? TILEEMU_RULES_HW : TILEEMU_RULES_UARCH};
  te_register_use use;
  te_fault fault;
  check_form(&laxest, op, &use, &fault);
  return use;
}

__attribute__((flatten)) bool te_xe_begin(const te_machine *machine, te_event *event) {
  event->xe.clipped_bytes = event->xe.bank_conflicts = event->xe.noted_lanes = 0;
  return check(&machine->settings, event->op, &event->xe.registers, &event->fault);
}
