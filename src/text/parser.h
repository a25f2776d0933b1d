/* The parser of text traces: its state, and the pieces that statements are parsed with. */
#ifndef TE_TEXT_PARSER_H
#define TE_TEXT_PARSER_H

#include "text/program.h"
#include "text/scanner.h"
#include "text/symbols.h"
#include "trace/limits.h"

/* In a shape such as 16x64 or MxN, an x ends a number or a name. In a tile's, 0x0 is not hex either. */
typedef enum te_shape_mode { TE_NOT_SHAPE, TE_BUFFER_SHAPE, TE_TILE_SHAPE } te_shape_mode;

typedef struct te_parser {
  te_scanner in;
  const char *name; /* of the file */
  te_limits limits;
  te_program program;
  te_symbols symbols;
  te_statement statement; /* the one being parsed */

  uint32_t *open_loops; /* the indices of their FOR statements */
  uint64_t loop_depth, loop_capacity;
  uint64_t parentheses;
  te_shape_mode shape_mode;
  bool in_address; /* where a buffer's name stands for its address */

  te_machine_record machine;
  bool target_chosen;
  uint64_t buffers_end, buffer_bytes;

  te_site site_count;
  uint32_t last_site_line; /* site_count is this line of the file; 0 if it is a .loc */
  te_site location;        /* of the .loc in force, or 0 */
  te_symbols locations;
} te_parser;

/* Compiles the statement that starts on the current line, if any, onto the end of the program. */
bool te_parse_statement(te_parser *parser);

/* Appends parser->statement to the program, which then owns what it owns, and starts a fresh one. */
bool te_parser_emit(te_parser *parser);
bool te_parser_emit_record(te_parser *parser, te_record record);

/* The program takes `owned`, on failure too. */
bool te_parser_emit_prelude(te_parser *parser, te_record record, uint32_t repeats, char *owned);

/* The site of the current line. */
bool te_parser_site(te_parser *parser, te_site *site);

/* A trace with no .target is for TE_DEFAULT_XE_TARGET if it starts with something of Xe's. */
bool te_parser_use_machine(te_parser *parser, bool xe);

/* expression.c */

bool te_parse_expression(te_parser *parser, te_expression *expression);
bool te_parse_constant(te_parser *parser, int64_t smallest, int64_t largest, const char *what,
                       int64_t *value);

/* "[BUFFER + expression]", or "[expression]" for an absolute address. */
bool te_parse_address(te_parser *parser, te_expression *address);

/* "tmm3" or "tmm(i + 1)", for the prefix "tmm". */
bool te_parse_register(te_parser *parser, const char *prefix, te_expression *number);
bool te_register_is_next(te_parser *parser, const char *prefix);

/* *left = *left OPERATOR right, where `right` was parsed after `*left`. */
bool te_combine(te_parser *parser, te_expression *left, te_node_kind operation, te_expression right);
bool te_new_variable(te_parser *parser, uint64_t loops, te_expression *variable);

static inline te_expression te_constant(int64_t value) {
  return (te_expression){.constant = value};
}

/* Sets a field of parser->statement.record: now for a constant, or else each time that the statement runs. */
bool te_bind(te_parser *parser, te_expression expression, te_field field);

/* Parse, then bind. */
bool te_parse_field(te_parser *parser, te_field field);
bool te_parse_register_field(te_parser *parser, const char *prefix, te_field field);
bool te_parse_address_field(te_parser *parser, uint64_t *address);

/* The name of a symbol of that kind. NULL on an error. A surface's values are in te_surface_part order. */
const te_symbol *te_parse_symbol(te_parser *parser, te_symbol_kind kind);

/* operands.c: from the mnemonic to the end of the operands. */
bool te_parse_instruction(te_parser *parser);

/* xe_operands.c: from just after the mnemonic. */
bool te_parse_xe_operands(te_parser *parser, te_op *op);

/* directives.c: from just after the dot. */
bool te_parse_directive(te_parser *parser);

/* Takes a new name. The caller gives the symbol to te_define before the scanner moves to another line. */
bool te_parse_new_name(te_parser *parser, te_word *name);
bool te_define(te_parser *parser, te_word name, te_symbol symbol);

/* A path in quotes, which is relative to the trace. The caller frees it. NULL on an error. */
char *te_parse_path(te_scanner *in, const char *trace);

/* data_directives.c: from just after the directive's name. */
bool te_parse_buffer(te_parser *parser);
bool te_parse_tilecfg(te_parser *parser);
bool te_parse_write(te_parser *parser);
bool te_parse_expect(te_parser *parser);

/* Where a text trace puts a buffer, given the end of the one before: far enough for any overrun to fault. */
static inline uint64_t te_next_buffer_address(uint64_t previous_end) {
  const uint64_t spacing = UINT64_C(1) << 32;
  return (previous_end + 2 * spacing - 1) / spacing * spacing;
}

#endif
