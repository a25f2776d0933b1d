/* Parses one statement at a time into the program, and gives each its site. */
#include "text/parser.h"
#include "base/grow.h"
#include <inttypes.h>

bool te_parser_emit(te_parser *parser) {
  te_program *program = &parser->program;
  const uint64_t held = program->statement_count * sizeof(te_statement) +
                        program->node_count * sizeof(te_node) + parser->symbols.bytes +
                        parser->locations.bytes;
  if (held > parser->limits.memory)
    return TE_FAIL(parser->in.error,
                   "the names and this loop need more than the limit of %" PRIu64
                   " bytes of memory; --max-memory raises it",
                   parser->limits.memory);
  if (program->statement_count == INT32_MAX ||
      !TE_GROW(program->statements, program->statement_capacity, program->statement_count + 1))
    return TE_FAIL(parser->in.error, "out of memory");
  program->statements[program->statement_count++] = parser->statement;
  parser->statement = (te_statement){.line = parser->statement.line};
  return true;
}

bool te_parser_emit_record(te_parser *parser, te_record record) {
  parser->statement.record = record;
  return te_parser_emit(parser);
}

bool te_parser_emit_prelude(te_parser *parser, te_record record, uint32_t repeats, char *owned) {
  te_program *program = &parser->program;
  if (!TE_GROW(program->preludes, program->prelude_capacity, program->prelude_count + 1)) {
    free(owned);
    return TE_FAIL(parser->in.error, "out of memory");
  }
  program->preludes[program->prelude_count++] = (te_prelude){record, repeats, owned};
  return true;
}

/* Lines with no statement get sites too, so that the sites stay one run (see results/sites.c). */
bool te_parser_site(te_parser *parser, te_site *site) {
  const uint32_t line = parser->statement.line,
                 first = parser->last_site_line ? parser->last_site_line + 1 : line;
  if (parser->location) {
    *site = parser->location;
    return true;
  }
  *site = parser->site_count += line - first + 1;
  parser->last_site_line = line;
  return te_parser_emit_prelude(
      parser, (te_record){.kind = TE_RECORD_SITE, .site = {parser->name, "", first}}, line - first + 1, NULL);
}

bool te_parser_use_machine(te_parser *parser, bool xe) {
  const bool implied = xe && !parser->target_chosen;
  parser->target_chosen = true;
  if (!implied) return true;
  parser->machine.settings.target = TE_DEFAULT_XE_TARGET;
  return te_parser_emit_prelude(parser, (te_record){.kind = TE_RECORD_MACHINE, .machine = parser->machine}, 1,
                                NULL);
}

bool te_parse_statement(te_parser *parser) {
  if (te_scan_peek(&parser->in) == '\0') return true;
  parser->statement.line = parser->in.line;
  const bool parsed =
      te_scan_accept(&parser->in, '.') ? te_parse_directive(parser) : te_parse_instruction(parser);
  return parsed && te_scan_end(&parser->in);
}
