/* A text trace as a source of records: compiles a top-level statement, runs it, and goes on to the next. */
#include "text/assembler.h"
#include "base/output.h"
#include "text/data_stream.h"
#include "text/parser.h"
#include "trace/binary.h"
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct assembler {
  te_source source;
  te_parser parser;
  uint64_t file_size;
  uint32_t line; /* that an error now belongs to */
  bool any_statement;
  uint64_t next_prelude;
  uint32_t next_statement;
  bool looping;
  uint64_t expanded;              /* statements that loops have run */
  uint64_t loop_start, loop_size; /* of the current program, in the same unit */
  te_data_stream data;
} assembler;

static bool too_many_statements(const assembler *as, te_error *error) {
  return TE_FAIL(
      error, "the loops expand to more than the limit of %" PRIu64 " statements; --max-statements raises it",
      as->parser.limits.statements);
}

static te_next end_of_text(assembler *as, te_error *error) {
  const te_parser *parser = &as->parser;
  if (parser->loop_depth) {
    as->line = parser->program.statements[parser->open_loops[parser->loop_depth - 1]].line;
    te_error_set(error, ".for has no .end");
    return TE_NEXT_ERROR;
  }
  if (as->any_statement) return TE_NEXT_END;
  te_error_set(error, "the trace is empty");
  return TE_NEXT_ERROR;
}

/* Claims the array that the current line names, if any. A buffer owns the file that it is loaded from, but
 * not one that it is compared with. */
static void claim_array(te_scanner in, const char *trace) {
  if (!te_scan_accept(&in, '.') || !strchr(in.at, '"')) return;
  const bool loads = te_scan_keyword(&in, "buffer") || te_scan_keyword(&in, "write");
  const te_word buffer = te_scan_word(&in);
  while (te_scan_peek(&in)) {
    if (*in.at++ != '=' || !te_scan_keyword(&in, "file")) continue;
    char *path = te_parse_path(&in, trace), *owner = loads ? strndup(buffer.text, buffer.length) : NULL;
    if (path) te_claim_input(path, owner);
    free(path);
    free(owner);
  }
}

/* A run that stops early can still write a report, so the lines that it never reaches count too. */
static bool claim_all_arrays(const te_parser *parser, te_error *error) {
  te_scanner in = {.stream = parser->in.stream, .longest_line = parser->in.longest_line, .error = error};
  const off_t start = te_outputs_exist() ? ftello(in.stream) : -1;
  if (start < 0) return true;
  while (te_scan_line(&in) == TE_NEXT_RECORD) claim_array(in, parser->name);
  free(in.text);
  return fseeko(in.stream, start, SEEK_SET) == 0
             ? te_claims_agree(error)
             : TE_FAIL(error, "%s: cannot read: %s", parser->name, strerror(errno));
}

static te_next compile(assembler *as, te_error *error) {
  te_parser *parser = &as->parser;
  te_program *program = &parser->program;
  te_program_clear(program);
  as->next_prelude = as->next_statement = 0;
  parser->in.error = error;
  while (parser->loop_depth || program->statement_count + program->prelude_count == 0) {
    const te_next next = te_scan_line(&parser->in);
    if (next == TE_NEXT_END) return end_of_text(as, error);
    as->any_statement |= next == TE_NEXT_RECORD && te_scan_peek(&parser->in);
    if (next == TE_NEXT_RECORD) claim_array(parser->in, parser->name); /* a pipe cannot be read ahead */
    const bool parsed = next == TE_NEXT_RECORD && te_parse_statement(parser);
    as->line = parser->in.line;
    if (!parsed) return TE_NEXT_ERROR;
  }
  as->looping = program->statement_count && program->statements[0].kind == TE_STATEMENT_FOR;
  if (!as->looping) return TE_NEXT_RECORD;
  const uint64_t room = parser->limits.statements - as->expanded;
  as->line = program->statements[0].line;
  as->loop_start = as->expanded;
  as->loop_size = te_program_count(program, room);
  return as->loop_size <= room || too_many_statements(as, error) ? TE_NEXT_RECORD : TE_NEXT_ERROR;
}

static void take_prelude(assembler *as, te_record *record) {
  te_prelude *prelude = &as->parser.program.preludes[as->next_prelude];
  *record = prelude->record;
  if (--prelude->repeats)
    prelude->record.site.line++;
  else
    as->next_prelude++;
}

static te_next produce(assembler *as, te_record *record, te_error *error) {
  te_program *program = &as->parser.program;
  for (;;) {
    if (as->data.statement)
      return te_data_stream_next(&as->data, record, error) ? TE_NEXT_RECORD : TE_NEXT_ERROR;
    if (as->next_prelude < program->prelude_count) {
      take_prelude(as, record);
      return TE_NEXT_RECORD;
    }
    if (as->next_statement == program->statement_count) {
      const te_next next = compile(as, error);
      if (next != TE_NEXT_RECORD) return next;
      continue;
    }
    const te_statement *statement = &program->statements[as->next_statement];
    as->line = statement->line;
    if (as->looping && as->expanded++ == as->parser.limits.statements && !too_many_statements(as, error))
      return TE_NEXT_ERROR;
    if (statement->kind != TE_STATEMENT_RECORD && statement->kind != TE_STATEMENT_DATA) {
      if (!te_program_control(program, &as->next_statement, error)) return TE_NEXT_ERROR;
      continue;
    }
    as->next_statement++;
    if (!te_statement_record(program, statement, record, error)) return TE_NEXT_ERROR;
    if (statement->kind == TE_STATEMENT_RECORD) return TE_NEXT_RECORD;
    if (!te_data_stream_start(&as->data, statement, record, error)) return TE_NEXT_ERROR;
  }
}

static void locate(const te_source *source, te_error *error) {
  const assembler *as = (const assembler *)source;
  te_error_prefix(error, "%s:%" PRIu32 ": ", as->parser.name, as->line ? as->line : 1);
}

static te_next next(te_source *source, te_record *record, te_error *error) {
  const te_next result = produce((assembler *)source, record, error);
  if (result == TE_NEXT_ERROR) locate(source, error);
  return result;
}

static double progress(const te_source *source) {
  const assembler *as = (const assembler *)source;
  const uint64_t done = as->expanded - as->loop_start;
  if (as->looping) return done <= as->loop_size ? (double)done / (double)as->loop_size : -1;
  return as->file_size ? (double)as->parser.in.offset / (double)as->file_size : -1;
}

static void close_assembler(te_source *source) {
  assembler *as = (assembler *)source;
  te_parser *parser = &as->parser;
  te_data_stream_stop(&as->data);
  te_program_free(&parser->program);
  te_symbols_free(&parser->symbols);
  te_symbols_free(&parser->locations);
  free(parser->statement.owned);
  free(parser->open_loops);
  free(parser->in.text);
  free(as);
}

te_source *te_assembler_open(FILE *stream, const char *name, const te_limits *limits, te_error *error) {
  assembler *as = calloc(1, sizeof *as);
  if (!as) {
    te_error_set(error, "%s: out of memory", name);
    return NULL;
  }
  as->source = (te_source){next, locate, progress, close_assembler, NULL};
  as->parser = (te_parser){.in = {.stream = stream, .longest_line = limits->line, .is_trace = true},
                           .name = name,
                           .limits = *limits};
  as->file_size = te_stream_size(stream);
  if (claim_all_arrays(&as->parser, error)) return &as->source;
  free(as);
  return NULL;
}
