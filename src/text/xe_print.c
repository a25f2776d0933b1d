/* The Xe instructions as text. */
#include "text/xe_print.h"
#include <inttypes.h>

void te_print_xe_register(FILE *out, uint32_t offset) {
  fprintf(out, "r%" PRIu32, offset / TE_GRF_BYTES);
  if (offset % TE_GRF_BYTES) fprintf(out, "+%" PRIu32, offset % TE_GRF_BYTES);
}

int te_print_types(FILE *out, uint32_t set) {
  int width = 0;
  TE_FOR_EACH (type, set) width += fprintf(out, "%s%s", width ? " " : "", te_types[type].name);
  return width;
}

static void print_operand(FILE *out, const char *before, te_xe_operand operand) {
  fputs(before, out);
  te_print_xe_register(out, operand.offset);
  fprintf(out, ":%s", te_types[operand.type].name);
}

static void print_dpas(FILE *out, const te_dpas_operands *dpas) {
  fprintf(out, ".%" PRIu32 "x%" PRIu32, dpas->depth, dpas->rows);
  print_operand(out, " ", dpas->d);
  if (dpas->null_c)
    fputs(", null", out);
  else
    print_operand(out, ", ", dpas->c);
  print_operand(out, ", ", dpas->b);
  print_operand(out, ", ", dpas->a);
}

static void print_block_modifiers(FILE *out, const te_block_shape *shape) {
  fprintf(out, ".b%" PRIu32 "%s%s ", shape->element_bits, shape->transform ? ".transform" : "",
          shape->transpose ? ".transpose" : "");
}

static void print_block_size(FILE *out, const te_block_shape *shape) {
  fprintf(out, "%" PRIu32 "r%" PRIu32 "x%" PRIu32 "c", shape->height, shape->width, shape->count);
}

void te_print_block_form(FILE *out, const te_block_form *form) {
  fputs(te_ops[form->opcode].mnemonic, out);
  print_block_modifiers(out, &form->shape);
  print_block_size(out, &form->shape);
}

static void print_block(FILE *out, const te_op *op, const te_guest *guest) {
  const te_block_operands *block = &op->block;
  print_block_modifiers(out, &block->shape);
  if (op->opcode == TILEEMU_OP_LOAD2D) fprintf(out, "r%" PRIu32 ", ", block->reg);
  te_print_address(out, block->surface.base, guest);
  fprintf(out, " width=%" PRIu32 " height=%" PRIu32 " pitch=%" PRIu32 ", %" PRId32 ", %" PRId32 ", ",
          block->surface.width, block->surface.height, block->surface.pitch, block->x, block->y);
  print_block_size(out, &block->shape);
  if (op->opcode == TILEEMU_OP_STORE2D) fprintf(out, ", r%" PRIu32, block->reg);
}

static void print_lanes(FILE *out, const te_op *op, const te_guest *guest) {
  const te_lanes_operands *lanes = &op->lanes;
  const te_lanes_shape *shape = &lanes->shape;
  fprintf(out, ".b%" PRIu32 "%s%s%s ", shape->element_bits, shape->block ? ".block" : "",
          shape->widened ? ".widen" : "", lanes->zero_masked ? ".zero" : "");
  if (op->opcode == TILEEMU_OP_GATHER) fprintf(out, "r%" PRIu32 ", ", lanes->reg);
  if (lanes->local) {
    fputs("slm[", out);
    te_print_integer(out, (int64_t)lanes->base);
    putc(']', out);
  } else {
    te_print_address(out, lanes->base, guest);
  }
  if (!shape->block) print_operand(out, ", ", lanes->offsets);
  if (op->opcode == TILEEMU_OP_SCATTER) fprintf(out, ", r%" PRIu32, lanes->reg);
  if (shape->lanes != (shape->block ? 1 : TE_SUBGROUP_SIZE)) fprintf(out, ", lanes=%" PRIu32, shape->lanes);
  if (shape->count != 1) fprintf(out, ", count=%" PRIu32, shape->count);
  if (lanes->mask != UINT32_MAX) fprintf(out, ", mask=0x%" PRIx32, lanes->mask);
}

static void print_matrix(FILE *out, const te_op *op) {
  const te_matrix_operands *matrix = &op->matrix;
  const te_matrix_layout *layout = &matrix->layout;
  fprintf(out, ".b%" PRIu32 "%s%s ", matrix->element_bits, layout->column_major ? ".column_major" : "",
          matrix->block_io ? ".block_io" : "");
  if (op->opcode == TILEEMU_OP_LOAD_MATRIX) fprintf(out, "r%" PRIu32 ", ", matrix->reg);
  fprintf(out, "slm[%" PRIu32 "], %" PRIu32 "x%" PRIu32 ", %" PRIu32 ", %" PRIu32 ", %" PRIu32 "x%" PRIu32,
          layout->offset, layout->rows, layout->columns, matrix->row, matrix->column, matrix->height,
          matrix->width);
  if (op->opcode == TILEEMU_OP_STORE_MATRIX) fprintf(out, ", r%" PRIu32, matrix->reg);
  if (layout->block_rows || layout->block_columns)
    fprintf(out, ", block=%" PRIu32 "x%" PRIu32, layout->block_rows, layout->block_columns);
}

static void print_dot(FILE *out, const te_op *op) {
  const te_dot_operands *dot = &op->dot;
  if (dot->components != 1) fprintf(out, ".v%" PRIu32, dot->components);
  if (dot->packed) fputs(".4x8", out);
  print_operand(out, " ", dot->d);
  print_operand(out, ", ", dot->a);
  print_operand(out, ", ", dot->b);
  if (te_dot_saturates(op->opcode)) print_operand(out, ", ", dot->c);
  if (dot->lanes != TE_SUBGROUP_SIZE) fprintf(out, ", lanes=%" PRIu32, dot->lanes);
}

void te_print_xe_operands(FILE *out, const te_op *op, const te_guest *guest) {
  switch (te_ops[op->opcode].form) {
  case TE_FORM_DPAS:
    print_dpas(out, &op->dpas);
    break;
  case TE_FORM_BLOCK:
    print_block(out, op, guest);
    break;
  case TE_FORM_LANES:
    print_lanes(out, op, guest);
    break;
  case TE_FORM_MATRIX:
    print_matrix(out, op);
    break;
  default:
    print_dot(out, op);
  }
}
