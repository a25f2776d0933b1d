/* Parses an instruction: the mnemonic, and the operands that its form lists. */
#include "text/parser.h"

static bool parse_operand(te_parser *parser, const te_form_operand *operand, te_amx_operands *amx) {
  uint8_t *number = amx->numbers + operand->field;
  switch (operand->kind) {
  case TE_AMX_OPERAND_TILE:
    return te_parse_register_field(parser, "tmm", TE_FIELD(*number, 0, TE_TILES - 1, "the tile number"));
  case TE_AMX_OPERAND_ZMM:
    return te_parse_register_field(parser, "zmm", TE_FIELD(*number, 0, TE_ZMM_COUNT - 1, "the zmm number"));
  case TE_AMX_OPERAND_ROW:
    return te_parse_field(parser, TE_FIELD(*number, 0, UINT32_MAX, "the row"));
  case TE_AMX_OPERAND_ADDRESS:
    return te_parse_address_field(parser, &amx->address);
  case TE_AMX_OPERAND_STRIDED:
    return te_parse_address_field(parser, &amx->address) && te_scan_expect(&parser->in, ',') &&
           te_parse_field(parser, TE_FIELD(amx->stride, INT64_MIN, INT64_MAX, "the stride"));
  case TE_AMX_OPERAND_NONE:
    break;
  }
  return true;
}

static bool parse_amx_operands(te_parser *parser, te_form form, te_amx_operands *amx) {
  TE_EACH_OPERAND(operand, form) {
    const bool follows = operand != te_forms[form].operands && operand->kind != TE_AMX_OPERAND_NONE;
    if ((follows && !te_scan_expect(&parser->in, ',')) || !parse_operand(parser, operand, amx)) return false;
  }
  amx->address32 = te_form_has_memory(form) && te_scan_key(&parser->in, "addr32");
  return !amx->address32 ||
         te_parse_field(parser, TE_FIELD(amx->segment_base, INT64_MIN, INT64_MAX, "the segment base"));
}

bool te_parse_instruction(te_parser *parser) {
  te_op *op = &parser->statement.record.op;
  uint32_t opcode;
  if (!te_scan_name(&parser->in, &te_mnemonics, &opcode)) return false;
  parser->statement.record.kind = TE_RECORD_OP;
  op->opcode = (tileemu_opcode)opcode;
  if (!te_parser_use_machine(parser, te_opcode_is_xe(op->opcode)) || !te_parser_site(parser, &op->site))
    return false;
  const te_form form = te_ops[opcode].form;
  if (te_opcode_is_xe(op->opcode) ? te_parse_xe_operands(parser, op)
                                  : parse_amx_operands(parser, form, &op->amx))
    return te_parser_emit(parser);
  const te_error cause = *parser->in.error;
  if (parser->in.syntax_error && te_forms[form].usage)
    te_error_set(parser->in.error, "%s; the operands are %s", cause.message, te_forms[form].usage);
  te_error_prefix(parser->in.error, "%s: ", te_ops[opcode].mnemonic);
  return false;
}
