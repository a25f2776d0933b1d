/* Parses an instruction: the mnemonic, and the operands of each AMX form. */
#include "text/parser.h"
#include <string.h>

static bool comma(te_parser *parser) {
  return te_scan_expect(&parser->in, ',');
}

static bool tile(te_parser *parser, uint8_t *field) {
  te_expression number;
  return te_parse_register(parser, "tmm", &number) &&
         te_bind(parser, number, TE_FIELD(*field, 0, TE_TILES - 1, "the tile number"));
}

static bool rows_in_memory(te_parser *parser, te_amx_operands *amx) {
  return te_parse_address_field(parser, &amx->address) && comma(parser) &&
         te_parse_field(parser, TE_FIELD(amx->stride, INT64_MIN, INT64_MAX, "the stride"));
}

static bool address_size(te_parser *parser, te_amx_operands *amx) {
  amx->address32 = te_scan_key(&parser->in, "addr32");
  return !amx->address32 ||
         te_parse_field(parser, TE_FIELD(amx->segment_base, INT64_MIN, INT64_MAX, "the segment base"));
}

static bool row_move(te_parser *parser, te_amx_operands *amx) {
  te_expression zmm;
  return te_parse_register(parser, "zmm", &zmm) &&
         te_bind(parser, zmm, TE_FIELD(amx->zmm, 0, TE_ZMM_COUNT - 1, "the zmm number")) && comma(parser) &&
         tile(parser, &amx->tile) && comma(parser) &&
         te_parse_field(parser, TE_FIELD(amx->row, 0, UINT32_MAX, "the row"));
}

static bool operands(te_parser *parser, te_op *op) {
  te_amx_operands *amx = &op->amx;
  switch (te_ops[op->opcode].form) {
  case TE_FORM_CONFIG:
    return te_parse_address_field(parser, &amx->address) && address_size(parser, amx);
  case TE_FORM_TILE:
    return tile(parser, &amx->tile);
  case TE_FORM_LOAD:
    return tile(parser, &amx->tile) && comma(parser) && rows_in_memory(parser, amx) &&
           address_size(parser, amx);
  case TE_FORM_STORE:
    return rows_in_memory(parser, amx) && comma(parser) && tile(parser, &amx->tile) &&
           address_size(parser, amx);
  case TE_FORM_MULTIPLY:
    return tile(parser, &amx->tile) && comma(parser) && tile(parser, &amx->a) && comma(parser) &&
           tile(parser, &amx->b);
  case TE_FORM_TWO_TILES:
    return tile(parser, &amx->tile) && comma(parser) && tile(parser, &amx->a);
  case TE_FORM_ROW:
    return row_move(parser, amx);
  case TE_FORM_BARE:
    return true;
  default:
    return te_parse_xe_operands(parser, op);
  }
}

/* NULL for the forms whose mistakes need no such help. */
static const char *operands_of(te_form form) {
  switch (form) {
  case TE_FORM_LOAD:
    return "tmm0, [address], stride";
  case TE_FORM_STORE:
    return "[address], stride, tmm0";
  case TE_FORM_MULTIPLY:
    return "the tiles of C, A and B";
  case TE_FORM_ROW:
    return "zmm0, tmm0, row";
  default:
    return NULL;
  }
}

bool te_parse_instruction(te_parser *parser) {
  te_op *op = &parser->statement.record.op;
  uint32_t opcode;
  if (!te_scan_name(&parser->in, &te_mnemonics, &opcode)) return false;
  parser->statement.record.kind = TE_RECORD_OP;
  op->opcode = (tileemu_opcode)opcode;
  if (!te_parser_use_machine(parser, te_opcode_is_xe(op->opcode)) || !te_parser_site(parser, &op->site))
    return false;
  if (operands(parser, op)) return te_parser_emit(parser);
  const te_error cause = *parser->in.error;
  const char *form = strncmp(cause.message, "expected ", 9) == 0 ? operands_of(te_ops[opcode].form) : NULL;
  if (form) te_error_set(parser->in.error, "%s; the operands are %s", cause.message, form);
  te_error_prefix(parser->in.error, "%s: ", te_ops[opcode].mnemonic);
  return false;
}
