/* The operands of the Xe instructions, to bytes and back. docs/xe.md specifies the fields. An illegal op is
 * kept as it is, since a trace may expect its fault. */
#include "trace/codec.h"

static inline void number(te_codec *codec, uint32_t *field) {
  *field = te_code_u32(codec, *field);
}

static inline void flag(te_codec *codec, bool *field) {
  *field = te_code_flag(codec, *field);
}

static inline void coordinate(te_codec *codec, int32_t *field) {
  const int64_t value = te_code_signed(codec, *field);
  te_codec_require(codec, value >= INT32_MIN && value <= INT32_MAX, "a coordinate is over 32 bits");
  *field = (int32_t)value;
}

static inline void operand(te_codec *codec, te_xe_operand *field) {
  number(codec, &field->offset);
  field->type = te_code_type(codec, field->type);
}

static void code_dpas(te_codec *codec, te_dpas_operands *dpas) {
  number(codec, &dpas->depth);
  number(codec, &dpas->rows);
  flag(codec, &dpas->null_c);
  operand(codec, &dpas->d);
  if (!dpas->null_c) operand(codec, &dpas->c);
  operand(codec, &dpas->b);
  operand(codec, &dpas->a);
}

static void code_block(te_codec *codec, te_block_operands *block, bool has_register) {
  block->surface.base = te_code_delta(codec, block->surface.base, &codec->xe_base);
  number(codec, &block->surface.width);
  number(codec, &block->surface.height);
  number(codec, &block->surface.pitch);
  coordinate(codec, &block->x);
  coordinate(codec, &block->y);
  number(codec, &block->shape.element_bits);
  number(codec, &block->shape.height);
  number(codec, &block->shape.width);
  number(codec, &block->shape.count);
  flag(codec, &block->shape.transform);
  flag(codec, &block->shape.transpose);
  if (has_register) number(codec, &block->reg);
}

static void code_lanes(te_codec *codec, te_lanes_operands *lanes, bool loads) {
  lanes->base = te_code_delta(codec, lanes->base, &codec->xe_base);
  flag(codec, &lanes->local);
  number(codec, &lanes->shape.element_bits);
  number(codec, &lanes->shape.count);
  number(codec, &lanes->shape.lanes);
  flag(codec, &lanes->shape.widened);
  flag(codec, &lanes->shape.block);
  if (!lanes->shape.block) operand(codec, &lanes->offsets);
  number(codec, &lanes->reg);
  number(codec, &lanes->mask);
  if (loads) flag(codec, &lanes->zero_masked);
}

static void code_matrix(te_codec *codec, te_matrix_operands *matrix) {
  number(codec, &matrix->layout.offset);
  number(codec, &matrix->layout.rows);
  number(codec, &matrix->layout.columns);
  number(codec, &matrix->layout.block_rows);
  number(codec, &matrix->layout.block_columns);
  flag(codec, &matrix->layout.column_major);
  number(codec, &matrix->element_bits);
  number(codec, &matrix->row);
  number(codec, &matrix->column);
  number(codec, &matrix->height);
  number(codec, &matrix->width);
  number(codec, &matrix->reg);
  flag(codec, &matrix->block_io);
}

static void code_dot(te_codec *codec, te_dot_operands *dot, bool accumulates) {
  number(codec, &dot->components);
  flag(codec, &dot->packed);
  number(codec, &dot->lanes);
  operand(codec, &dot->d);
  operand(codec, &dot->a);
  operand(codec, &dot->b);
  if (accumulates) operand(codec, &dot->c);
}

void te_code_xe_operands(te_codec *codec, te_op *op) {
  switch (te_ops[op->opcode].form) {
  case TE_FORM_DPAS:
    code_dpas(codec, &op->dpas);
    break;
  case TE_FORM_BLOCK:
    code_block(codec, &op->block, op->opcode != TILEEMU_OP_PREFETCH2D);
    break;
  case TE_FORM_LANES:
    code_lanes(codec, &op->lanes, op->opcode == TILEEMU_OP_GATHER);
    break;
  case TE_FORM_MATRIX:
    code_matrix(codec, &op->matrix);
    break;
  default:
    code_dot(codec, &op->dot, te_dot_saturates(op->opcode));
  }
}
