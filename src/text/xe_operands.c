/* Parses the modifiers and operands of the Xe instructions. Whether they are legal is the core's business. */
#include "text/literal.h"
#include "text/parser.h"
#include <string.h>

#define UNSIGNED(field, what) TE_FIELD(field, 0, UINT32_MAX, what)

static bool comma(te_parser *parser) {
  return te_scan_expect(&parser->in, ',');
}

static bool letter(te_scanner *in, char wanted) {
  const bool found = (*in->at | 0x20) == wanted;
  in->at += found;
  return found;
}

/* A number that letters may follow at once: digits, or an expression in parentheses. */
static bool size(te_parser *parser, te_field field, const char *expected) {
  te_scanner *in = &parser->in;
  te_expression value;
  if (*in->at == '(') return te_parse_register(parser, "", &value) && te_bind(parser, value, field);
  const size_t digits = strspn(in->at, "0123456789");
  uint64_t bits;
  if (digits == 0) return te_scan_expected(in, expected);
  if (!te_literal_parse(TILEEMU_S64, in->at, digits, &bits, in->error)) return false;
  in->at += digits;
  return te_bind(parser, te_constant((int64_t)bits), field);
}

static bool size_then(te_parser *parser, te_field field, char suffix, const char *expected) {
  return size(parser, field, expected) &&
         (letter(&parser->in, suffix) || te_scan_expected(&parser->in, expected));
}

static bool rows_by_columns(te_parser *parser, te_field rows, te_field columns) {
  parser->shape_mode = TE_TILE_SHAPE;
  const bool parsed = te_parse_field(parser, rows) &&
                      (te_scan_accept(&parser->in, 'x') || letter(&parser->in, 'x') ||
                       te_scan_expected(&parser->in, "a size such as 8x16")) &&
                      te_parse_field(parser, columns);
  parser->shape_mode = TE_NOT_SHAPE;
  return parsed;
}

typedef struct modifier {
  const char *name; /* NULL ends a list */
  bool *flag;
} modifier;

/* The element width and the flags, in any order. */
static bool modifiers(te_parser *parser, uint32_t *bits, const modifier *flags, const char *expected) {
  te_scanner *in = &parser->in;
  bool has_width = false;
  while (te_scan_accept(in, '.')) {
    if (!has_width && te_register_is_next(parser, "b")) {
      in->at++;
      if (!size(parser, UNSIGNED(*bits, "the element width"), expected)) return false;
      has_width = true;
      continue;
    }
    const modifier *found = flags;
    while (found->name && !te_scan_keyword(in, found->name)) found++;
    if (!found->name) return te_scan_expected(in, expected);
    *found->flag = true;
  }
  return has_width || te_scan_expected(in, "an element width, such as .b16, after the mnemonic");
}

static bool data_register(te_parser *parser, uint32_t *reg) {
  return te_parse_register_field(parser, "r", UNSIGNED(*reg, "the register number"));
}

/* "r8:bf16", or "r8+32:bf16" with a byte offset. */
static bool typed_register(te_parser *parser, te_xe_operand *operand) {
  te_expression offset, within;
  uint32_t type;
  if (!te_parse_register(parser, "r", &offset) ||
      !te_combine(parser, &offset, TE_NODE_MULTIPLY, te_constant(TE_GRF_BYTES)))
    return false;
  if (te_scan_accept(&parser->in, '+') &&
      (!te_parse_expression(parser, &within) || !te_combine(parser, &offset, TE_NODE_ADD, within)))
    return false;
  if (!te_scan_accept(&parser->in, ':'))
    return te_scan_expected(&parser->in, "the register's type, as in r8:bf16");
  if (!te_scan_name(&parser->in, &te_type_names, &type)) return false;
  operand->type = (tileemu_type)type;
  return te_bind(parser, offset, UNSIGNED(operand->offset, "the byte offset of the register"));
}

static bool dpas_operands(te_parser *parser, te_dpas_operands *dpas) {
  const char *const expected = "depth and rows, as in dpas.8x8";
  if (!te_scan_accept(&parser->in, '.')) return te_scan_expected(&parser->in, expected);
  if (!size_then(parser, UNSIGNED(dpas->depth, "the depth"), 'x', expected) ||
      !size(parser, UNSIGNED(dpas->rows, "the row count"), expected) || !typed_register(parser, &dpas->d) ||
      !comma(parser))
    return false;
  dpas->null_c = te_scan_keyword(&parser->in, "null");
  return (dpas->null_c || typed_register(parser, &dpas->c)) && comma(parser) &&
         typed_register(parser, &dpas->b) && comma(parser) && typed_register(parser, &dpas->a);
}

/* The name of a surface, or what would follow the name in its definition. */
static bool surface_operand(te_parser *parser, te_surface *surface) {
  const te_field fields[TE_SURFACE_PART_COUNT] = {
      TE_FIELD(surface->base, INT64_MIN, INT64_MAX, "the address"), UNSIGNED(surface->width, "width"),
      UNSIGNED(surface->height, "height"), UNSIGNED(surface->pitch, "pitch")};
  if (te_scan_peek(&parser->in) != '[') {
    const te_symbol *symbol = te_parse_symbol(parser, TE_SYMBOL_SURFACE);
    for (uint32_t part = 0; symbol && part < TE_SURFACE_PART_COUNT; part++)
      if (!te_bind(parser, symbol->values[part], fields[part])) return false;
    return symbol != NULL;
  }
  if (!te_parse_address_field(parser, &surface->base)) return false;
  for (uint32_t part = TE_SURFACE_PART_WIDTH; part < TE_SURFACE_PART_COUNT; part++) {
    if (!te_scan_key(&parser->in, fields[part].what))
      return te_scan_expected(&parser->in, "width=BYTES height=ROWS pitch=BYTES, in that order");
    if (!te_parse_field(parser, fields[part])) return false;
  }
  return true;
}

static bool block_size(te_parser *parser, te_block_shape *shape) {
  const char *const expected = "a block such as 8r16x1c: rows, width and count";
  te_scan_peek(&parser->in);
  return size_then(parser, UNSIGNED(shape->height, "the block height"), 'r', expected) &&
         size_then(parser, UNSIGNED(shape->width, "the block width"), 'x', expected) &&
         size_then(parser, UNSIGNED(shape->count, "the block count"), 'c', expected);
}

/* A load names its register first, and a store last. */
static bool destination_if(bool loads, te_parser *parser, uint32_t *reg) {
  return !loads || (data_register(parser, reg) && comma(parser));
}

static bool source_if(bool stores, te_parser *parser, uint32_t *reg) {
  return !stores || (comma(parser) && data_register(parser, reg));
}

static bool block_operands(te_parser *parser, tileemu_opcode opcode, te_block_operands *block) {
  te_block_shape *shape = &block->shape;
  const modifier flags[] = {{"transform", &shape->transform}, {"transpose", &shape->transpose}, {0}};
  return modifiers(parser, &shape->element_bits, flags, "one element width, transform or transpose") &&
         destination_if(opcode == TILEEMU_OP_LOAD2D, parser, &block->reg) &&
         surface_operand(parser, &block->surface) && comma(parser) &&
         te_parse_field(parser, TE_FIELD(block->x, INT32_MIN, INT32_MAX, "x")) && comma(parser) &&
         te_parse_field(parser, TE_FIELD(block->y, INT32_MIN, INT32_MAX, "y")) && comma(parser) &&
         block_size(parser, shape) && source_if(opcode == TILEEMU_OP_STORE2D, parser, &block->reg);
}

/* KEY=VALUE pairs in any order, once each. A field's description is its key. */
static bool options(te_parser *parser, const te_field *fields, uint32_t count) {
  for (uint32_t seen = 0;;) {
    uint32_t i = 0;
    while (i < count && (seen >> i & 1 || !te_scan_key(&parser->in, fields[i].what))) i++;
    if (i == count) return true;
    if (!te_parse_field(parser, fields[i])) return false;
    seen |= 1U << i;
  }
}

static bool lanes_operands(te_parser *parser, bool loads, te_lanes_operands *lanes) {
  te_lanes_shape *shape = &lanes->shape;
  const modifier flags[] = {{"block", &shape->block},
                            {"widen", &shape->widened},
                            {loads ? "zero" : NULL, &lanes->zero_masked},
                            {0}};
  if (!modifiers(parser, &shape->element_bits, flags,
                 loads ? "one element width, block, widen or zero" : "one element width, block or widen") ||
      !destination_if(loads, parser, &lanes->reg))
    return false;
  lanes->local = te_scan_keyword(&parser->in, "slm");
  lanes->mask = UINT32_MAX;
  shape->lanes = shape->block ? 1 : TE_SUBGROUP_SIZE;
  shape->count = 1;
  return te_parse_address_field(parser, &lanes->base) &&
         (shape->block || (comma(parser) && typed_register(parser, &lanes->offsets))) &&
         source_if(!loads, parser, &lanes->reg) &&
         options(parser,
                 (const te_field[]){UNSIGNED(shape->lanes, "lanes"), UNSIGNED(shape->count, "count"),
                                    UNSIGNED(lanes->mask, "mask")},
                 3);
}

static bool matrix_operands(te_parser *parser, bool loads, te_matrix_operands *matrix) {
  te_matrix_layout *layout = &matrix->layout;
  const modifier flags[] = {{"column_major", &layout->column_major}, {"block_io", &matrix->block_io}, {0}};
  te_expression offset;
  return modifiers(parser, &matrix->element_bits, flags, "one element width, column_major or block_io") &&
         destination_if(loads, parser, &matrix->reg) &&
         (te_scan_keyword(&parser->in, "slm") ||
          te_scan_expected(&parser->in, "a local address such as slm[0]")) &&
         te_parse_address(parser, &offset) &&
         te_bind(parser, offset, UNSIGNED(layout->offset, "the local address")) && comma(parser) &&
         rows_by_columns(parser, UNSIGNED(layout->rows, "the matrix height"),
                         UNSIGNED(layout->columns, "the matrix width")) &&
         comma(parser) && te_parse_field(parser, UNSIGNED(matrix->row, "the row")) && comma(parser) &&
         te_parse_field(parser, UNSIGNED(matrix->column, "the column")) && comma(parser) &&
         rows_by_columns(parser, UNSIGNED(matrix->height, "the tile height"),
                         UNSIGNED(matrix->width, "the tile width")) &&
         source_if(!loads, parser, &matrix->reg) &&
         (!te_scan_key(&parser->in, "block") ||
          rows_by_columns(parser, UNSIGNED(layout->block_rows, "the block height"),
                          UNSIGNED(layout->block_columns, "the block width")));
}

static bool dot_operands(te_parser *parser, bool accumulates, te_dot_operands *dot) {
  te_scanner *in = &parser->in;
  const char *const expected = "4x8, or a vector length such as v4";
  dot->components = 1;
  dot->lanes = TE_SUBGROUP_SIZE;
  for (bool has_length = false; te_scan_accept(in, '.');) {
    if (te_scan_keyword(in, "4x8"))
      dot->packed = true;
    else if (has_length || !letter(in, 'v'))
      return te_scan_expected(in, expected);
    else if (size(parser, UNSIGNED(dot->components, "the vector length"), expected))
      has_length = true;
    else
      return false;
  }
  return typed_register(parser, &dot->d) && comma(parser) && typed_register(parser, &dot->a) &&
         comma(parser) && typed_register(parser, &dot->b) &&
         (!accumulates || (comma(parser) && typed_register(parser, &dot->c))) &&
         options(parser, &UNSIGNED(dot->lanes, "lanes"), 1);
}

bool te_parse_xe_operands(te_parser *parser, te_op *op) {
  switch (te_ops[op->opcode].form) {
  case TE_FORM_DPAS:
    return dpas_operands(parser, &op->dpas);
  case TE_FORM_BLOCK:
    return block_operands(parser, op->opcode, &op->block);
  case TE_FORM_LANES:
    return lanes_operands(parser, op->opcode == TILEEMU_OP_GATHER, &op->lanes);
  case TE_FORM_MATRIX:
    return matrix_operands(parser, op->opcode == TILEEMU_OP_LOAD_MATRIX, &op->matrix);
  default:
    return dot_operands(parser, te_dot_saturates(op->opcode), &op->dot);
  }
}
