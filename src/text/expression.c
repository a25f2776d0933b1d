/* Parses integer expressions, folding what is constant, and binds them to the fields of a record. */
#include "base/grow.h"
#include "text/literal.h"
#include "text/parser.h"
#include <inttypes.h>

static bool add_node(te_parser *parser, te_node node, int64_t value, uint32_t *index) {
  te_program *program = &parser->program;
  const uint64_t needed = program->node_count + 1;
  if (needed == UINT32_MAX || !TE_GROW(program->nodes, program->node_capacity, needed) ||
      !TE_GROW(program->values, program->value_capacity, needed))
    return TE_FAIL(parser->in.error, "out of memory");
  *index = (uint32_t)program->node_count++;
  program->nodes[*index] = node;
  program->values[*index] = value;
  return true;
}

bool te_new_variable(te_parser *parser, uint64_t loops, te_expression *variable) {
  *variable = (te_expression){.loops = loops};
  return add_node(parser, (te_node){.kind = TE_NODE_VARIABLE}, 0, &variable->result);
}

static bool materialize(te_parser *parser, te_expression *expression) {
  return expression->loops ||
         add_node(parser, (te_node){.kind = TE_NODE_CONSTANT}, expression->constant, &expression->result);
}

bool te_combine(te_parser *parser, te_expression *left, te_node_kind operation, te_expression right) {
  if (!left->loops && !right.loops)
    return te_apply_operator(operation, left->constant, right.constant, &left->constant, parser->in.error);
  uint32_t index;
  if (!materialize(parser, left) || !materialize(parser, &right) ||
      !add_node(parser, (te_node){operation, left->result, right.result}, 0, &index))
    return false;
  const uint32_t first = left->end ? left->first : right.end ? right.first : index;
  *left =
      (te_expression){.loops = left->loops | right.loops, .first = first, .end = index + 1, .result = index};
  return true;
}

static bool is_x(char c) {
  return c == 'x' || c == 'X';
}

static bool parse_number(te_parser *parser, te_expression *number) {
  te_scanner *in = &parser->in;
  te_word word = te_scan_word(in);
  const bool hex = word.text[0] == '0' && is_x(word.text[1]) && parser->shape_mode != TE_TILE_SHAPE;
  if (parser->shape_mode != TE_NOT_SHAPE && !hex) {
    const size_t digits = strspn(word.text, "0123456789");
    if (is_x(word.text[digits])) word.length = digits;
    in->at = word.text + word.length;
  }
  uint64_t bits;
  if (!te_literal_parse(TILEEMU_S64, word.text, word.length, &bits, in->error)) return false;
  *number = te_constant((int64_t)bits);
  return true;
}

static const te_symbol *find_symbol(te_parser *parser, te_word name) {
  const te_symbol *symbol = te_symbols_find(&parser->symbols, name);
  for (size_t length = 1;
       !symbol && parser->shape_mode != TE_NOT_SHAPE && length < name.length && length < 256; length++)
    if (is_x(name.text[length]) && (symbol = te_symbols_find(&parser->symbols, (te_word){name.text, length})))
      parser->in.at = name.text + length;
  if (!symbol)
    te_error_set(parser->in.error, "'%.*s' is not defined; names keep their letter case", TE_WORD(name));
  return symbol;
}

static const char *kind_name(te_symbol_kind kind) {
  return kind == TE_SYMBOL_BUFFER ? "a buffer" : kind == TE_SYMBOL_SURFACE ? "a surface" : "a number";
}

const te_symbol *te_parse_symbol(te_parser *parser, te_symbol_kind kind) {
  const te_word name = te_scan_word(&parser->in);
  if (name.length == 0) {
    te_scan_complain(&parser->in, kind_name(kind));
    return NULL;
  }
  const te_symbol *symbol = find_symbol(parser, name);
  if (!symbol || symbol->kind == kind || (symbol->kind == TE_SYMBOL_BUFFER && parser->in_address))
    return symbol;
  parser->in.syntax_error = true;
  te_error_set(parser->in.error, "expected %s, but '%.*s' is %s", kind_name(kind), TE_WORD(name),
               kind_name(symbol->kind));
  return NULL;
}

static bool parse_parenthesized(te_parser *parser, te_expression *value) {
  if (parser->parentheses == parser->limits.nesting)
    return TE_FAIL(parser->in.error,
                   "parentheses nest deeper than the limit of %" PRIu64 "; --max-nesting raises it",
                   parser->limits.nesting);
  const te_shape_mode mode = parser->shape_mode;
  parser->shape_mode = TE_NOT_SHAPE;
  parser->parentheses++;
  const bool parsed = te_parse_expression(parser, value) && te_scan_expect(&parser->in, ')');
  parser->parentheses--;
  parser->shape_mode = mode;
  return parsed;
}

static bool parse_factor(te_parser *parser, te_expression *value) {
  te_scanner *in = &parser->in;
  bool negative = false;
  for (; te_scan_peek(in) == '-' || te_scan_peek(in) == '+'; in->at++) negative ^= *in->at == '-';
  if (te_scan_accept(in, '(')) {
    if (!parse_parenthesized(parser, value)) return false;
  } else if (te_is_digit(te_scan_peek(in))) {
    if (!parse_number(parser, value)) return false;
  } else {
    const te_symbol *symbol = te_parse_symbol(parser, TE_SYMBOL_VALUE);
    if (!symbol) return false;
    *value = symbol->values[0];
  }
  return !negative || te_combine(parser, value, TE_NODE_MULTIPLY, te_constant(-1));
}

static bool parse_chain(te_parser *parser, const char *operators,
                        bool (*parse_operand)(te_parser *, te_expression *), te_expression *value) {
  if (!parse_operand(parser, value)) return false;
  for (char next; (next = te_scan_peek(&parser->in)) && strchr(operators, next);) {
    parser->in.at++;
    te_expression right;
    if (!parse_operand(parser, &right) || !te_combine(parser, value, (te_node_kind)next, right)) return false;
  }
  return true;
}

static bool parse_term(te_parser *parser, te_expression *value) {
  return parse_chain(parser, "*/%", parse_factor, value);
}

bool te_parse_expression(te_parser *parser, te_expression *expression) {
  return parse_chain(parser, "+-", parse_term, expression);
}

bool te_parse_constant(te_parser *parser, int64_t smallest, int64_t largest, const char *what,
                       int64_t *value) {
  te_expression expression;
  if (!te_parse_expression(parser, &expression)) return false;
  if (expression.loops) return TE_FAIL(parser->in.error, "%s cannot depend on a loop variable", what);
  return te_field_set(&TE_FIELD(*value, smallest, largest, what), value, expression.constant,
                      parser->in.error);
}

bool te_parse_address(te_parser *parser, te_expression *address) {
  if (!te_scan_accept(&parser->in, '['))
    return te_scan_expected(&parser->in, "an address such as [buffer + 64]");
  parser->in_address = true;
  const bool parsed = te_parse_expression(parser, address);
  parser->in_address = false;
  return parsed && te_scan_expect(&parser->in, ']');
}

bool te_register_is_next(te_parser *parser, const char *prefix) {
  te_scan_peek(&parser->in);
  const size_t length = strlen(prefix);
  const char *at = parser->in.at;
  return te_name_equals(at, length, prefix) && (te_is_digit(at[length]) || at[length] == '(');
}

bool te_parse_register(te_parser *parser, const char *prefix, te_expression *number) {
  if (!te_register_is_next(parser, prefix)) {
    char what[48];
    snprintf(what, sizeof what, "a register such as %s0", prefix);
    return te_scan_expected(&parser->in, what);
  }
  parser->in.at += strlen(prefix);
  return parse_factor(parser, number);
}

bool te_bind(te_parser *parser, te_expression expression, te_field field) {
  if (!expression.loops) return te_field_set(&field, field.at, expression.constant, parser->in.error);
  te_program *program = &parser->program;
  if (!TE_GROW(program->bindings, program->binding_capacity, program->binding_count + 1))
    return TE_FAIL(parser->in.error, "out of memory");
  const uint32_t offset = (uint32_t)((uint8_t *)field.at - (uint8_t *)&parser->statement.record);
  if (parser->statement.binding_count++ == 0)
    parser->statement.first_binding = (uint32_t)program->binding_count;
  program->bindings[program->binding_count++] = (te_binding){expression, field, offset};
  return true;
}

bool te_parse_field(te_parser *parser, te_field field) {
  te_expression expression;
  return te_parse_expression(parser, &expression) && te_bind(parser, expression, field);
}

bool te_parse_register_field(te_parser *parser, const char *prefix, te_field field) {
  te_expression number;
  return te_parse_register(parser, prefix, &number) && te_bind(parser, number, field);
}

bool te_parse_address_field(te_parser *parser, uint64_t *address) {
  te_expression expression;
  return te_parse_address(parser, &expression) &&
         te_bind(parser, expression, TE_FIELD(*address, INT64_MIN, INT64_MAX, "the address"));
}
