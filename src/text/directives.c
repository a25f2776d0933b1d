/* Parses the directives that hold no data: settings, names, loops, faults, prefetches, threads and locations.
 */
#include "base/grow.h"
#include "text/parser.h"
#include <inttypes.h>

enum { LONGEST_NAME = 1024 };

static bool emit_machine(te_parser *parser) {
  return te_parser_emit_record(parser, (te_record){.kind = TE_RECORD_MACHINE, .machine = parser->machine});
}

static bool parse_target(te_parser *parser) {
  uint32_t target;
  if (!te_scan_name(&parser->in, &te_target_names, &target)) return false;
  parser->machine.settings.target = (tileemu_target)target;
  parser->target_chosen = true;
  return emit_machine(parser);
}

static bool parse_numerics(te_parser *parser) {
  uint32_t numerics = TILEEMU_NUMERICS_DEFAULT;
  if (!te_scan_keyword(&parser->in, "default") && !te_scan_name(&parser->in, &te_numerics_names, &numerics))
    return false;
  parser->machine.settings.numerics = (tileemu_numerics)numerics;
  return emit_machine(parser);
}

static bool parse_rules(te_parser *parser) {
  uint32_t rules;
  if (!te_scan_name(&parser->in, &te_rules_names, &rules)) return false;
  parser->machine.settings.rules = (tileemu_rules)rules;
  return emit_machine(parser);
}

static bool parse_registers(te_parser *parser) {
  int64_t count;
  if (!te_parse_constant(parser, INT64_MIN, INT64_MAX, "the register count", &count)) return false;
  if (count != TE_GRF_MAX / 2 && count != TE_GRF_MAX)
    return TE_FAIL(parser->in.error, "a thread has 128 or 256 registers, not %" PRId64, count);
  parser->machine.settings.registers = (uint32_t)count;
  return emit_machine(parser);
}

static bool parse_flush(te_parser *parser) {
  uint32_t flush = 0;
  do {
    uint32_t bit = TE_FLUSH_BF16_TF32;
    if (!te_scan_keyword(&parser->in, "tf32") && !te_scan_name(&parser->in, &te_flush_names, &bit))
      return false;
    flush |= bit;
    te_scan_accept(&parser->in, ',');
  } while (te_scan_peek(&parser->in));
  parser->machine.settings.flush = flush;
  return emit_machine(parser);
}

static bool parse_memory(te_parser *parser) {
  parser->machine.open_memory = te_scan_keyword(&parser->in, "open");
  if (!parser->machine.open_memory && !te_scan_keyword(&parser->in, "buffers"))
    return te_scan_expected(&parser->in, "open or buffers");
  return emit_machine(parser);
}

bool te_parse_new_name(te_parser *parser, te_word *name) {
  if (te_is_digit(te_scan_peek(&parser->in)) || (*name = te_scan_word(&parser->in)).length == 0)
    return te_scan_expected(&parser->in, "a name of ASCII letters, digits and underscores");
  return name->length <= LONGEST_NAME ||
         TE_FAIL(parser->in.error, "a name may have at most %d characters", LONGEST_NAME);
}

bool te_define(te_parser *parser, te_word name, te_symbol symbol) {
  const te_symbol *known = te_symbols_find(&parser->symbols, name);
  symbol.line = parser->in.line;
  symbol.depth = parser->loop_depth;
  /* A surface may be defined anew, as a kernel rewrites its descriptor. */
  if (known &&
      !(known->kind == TE_SYMBOL_SURFACE && symbol.kind == TE_SYMBOL_SURFACE && known->depth == symbol.depth))
    return TE_FAIL(parser->in.error, "'%.*s' is already defined, on line %" PRIu32, TE_WORD(name),
                   known->line);
  return te_symbols_put(&parser->symbols, name, symbol) || TE_FAIL(parser->in.error, "out of memory");
}

/* Has a varying expression computed here, once, and leaves a reference to its value. */
static bool assign(te_parser *parser, te_expression *value) {
  if (value->end == 0) return true;
  parser->statement.kind = TE_STATEMENT_ASSIGN;
  parser->statement.assigned = *value;
  value->first = value->end = 0;
  return te_parser_emit(parser);
}

static bool parse_const(te_parser *parser) {
  te_word name;
  te_symbol symbol = {.kind = TE_SYMBOL_VALUE};
  return te_parse_new_name(parser, &name) && te_scan_expect(&parser->in, '=') &&
         te_parse_expression(parser, symbol.values) && assign(parser, symbol.values) &&
         te_define(parser, name, symbol);
}

static bool parse_surface(te_parser *parser) {
  static const char *const keys[TE_SURFACE_PART_COUNT] = {NULL, "width", "height", "pitch"};
  te_word name;
  te_symbol symbol = {.kind = TE_SYMBOL_SURFACE};
  if (!te_parser_use_machine(parser, true) || !te_parse_new_name(parser, &name)) return false;
  te_scan_accept(&parser->in, ',');
  if (!te_parse_address(parser, symbol.values) || !assign(parser, symbol.values)) return false;
  for (uint32_t seen = 1; seen != (1U << TE_SURFACE_PART_COUNT) - 1;) {
    uint32_t key = 0;
    while (key < TE_SURFACE_PART_COUNT && (seen >> key & 1 || !te_scan_key(&parser->in, keys[key]))) key++;
    if (key == TE_SURFACE_PART_COUNT)
      return te_scan_expected(&parser->in, "width=BYTES, height=ROWS and pitch=BYTES, once each");
    te_expression *value = &symbol.values[key];
    uint32_t checked;
    if (!te_parse_expression(parser, value) || !assign(parser, value)) return false;
    if (!value->loops && !te_field_set(&TE_FIELD(checked, 0, UINT32_MAX, keys[key]), &checked,
                                       value->constant, parser->in.error))
      return false;
    seen |= 1U << key;
  }
  return te_define(parser, name, symbol);
}

/* Loops beyond the 64th share the last bit. */
static uint64_t loop_bit(uint64_t depth) {
  return UINT64_C(1) << (depth < 63 ? depth : 63);
}

static bool parse_for(te_parser *parser) {
  te_scanner *in = &parser->in;
  te_program *program = &parser->program;
  if (parser->loop_depth == parser->limits.nesting)
    return TE_FAIL(in->error, "loops nest deeper than the limit of %" PRIu64 "; --max-nesting raises it",
                   parser->limits.nesting);
  te_word name;
  te_loop loop = {.step = te_constant(1)};
  if (!te_parse_new_name(parser, &name) || !te_scan_expect(in, ',') ||
      !te_parse_expression(parser, &loop.from) || !te_scan_expect(in, ',') ||
      !te_parse_expression(parser, &loop.to))
    return false;
  if (te_scan_accept(in, ',') && te_scan_peek(in) && !te_parse_expression(parser, &loop.step)) return false;
  const uint64_t varies_with = loop.from.loops | loop.to.loops | loop.step.loops;
  for (uint64_t depth = 0; depth < parser->loop_depth; depth++)
    if (varies_with & loop_bit(depth)) program->statements[parser->open_loops[depth]].loop.uneven = true;
  te_symbol symbol = {.kind = TE_SYMBOL_VALUE};
  if (!te_new_variable(parser, loop_bit(parser->loop_depth) | varies_with, symbol.values)) return false;
  if (!TE_GROW(parser->open_loops, parser->loop_capacity, parser->loop_depth + 1))
    return TE_FAIL(in->error, "out of memory");
  loop.variable = symbol.values[0].result;
  parser->open_loops[parser->loop_depth++] = (uint32_t)program->statement_count;
  parser->statement.kind = TE_STATEMENT_FOR;
  parser->statement.loop = loop;
  return te_parser_emit(parser) && te_define(parser, name, symbol);
}

static bool parse_end(te_parser *parser) {
  if (parser->loop_depth == 0) return TE_FAIL(parser->in.error, ".end has no .for");
  const uint32_t start = parser->open_loops[--parser->loop_depth];
  te_symbols_leave(&parser->symbols, parser->loop_depth);
  parser->program.statements[start].loop.end = (uint32_t)parser->program.statement_count;
  parser->statement.kind = TE_STATEMENT_END;
  parser->statement.start = start;
  return te_parser_emit(parser);
}

static bool parse_fault(te_parser *parser) {
  te_fault_record *fault = &parser->statement.record.fault;
  uint32_t kind;
  if (!te_scan_name(&parser->in, &te_fault_names, &kind)) return false;
  parser->statement.record.kind = TE_RECORD_FAULT;
  fault->kind = (tileemu_status)kind;
  fault->has_address = kind == TILEEMU_FAULT_PF && te_scan_key(&parser->in, "at");
  if (fault->has_address && !te_parse_address_field(parser, &fault->address)) return false;
  return te_parser_use_machine(parser, kind == TILEEMU_FAULT_ILLEGAL) &&
         te_parser_site(parser, &fault->site) && te_parser_emit(parser);
}

static bool parse_prefetch(te_parser *parser) {
  te_prefetch_record *prefetch = &parser->statement.record.prefetch;
  uint32_t hint;
  if (!te_scan_name(&parser->in, &te_hint_names, &hint)) return false;
  parser->statement.record.kind = TE_RECORD_PREFETCH;
  prefetch->hint = (te_hint)hint;
  te_scan_accept(&parser->in, ',');
  return te_parse_address_field(parser, &prefetch->address) && te_parser_use_machine(parser, false) &&
         te_parser_site(parser, &prefetch->site) && te_parser_emit(parser);
}

static bool parse_thread(te_parser *parser) {
  te_record *record = &parser->statement.record;
  record->kind = TE_RECORD_THREAD;
  return te_parse_field(parser, TE_FIELD(record->thread, 1, UINT32_MAX, "the thread number")) &&
         te_parser_emit(parser);
}

static bool parse_exit(te_parser *parser) {
  return te_parser_emit_record(parser, (te_record){.kind = TE_RECORD_THREAD_END});
}

/* A place that has been named before keeps its site, so that findings there are counted together. */
static bool enter_location(te_parser *parser, te_location location) {
  char *key;
  const int length =
      asprintf(&key, "%s%c%s%c%" PRIu32, location.file, 0, location.function, 0, location.line);
  if (length < 0) return TE_FAIL(parser->in.error, "out of memory");
  const te_symbol *known = te_symbols_find(&parser->locations, (te_word){key, (size_t)length});
  parser->location = known ? known->size : ++parser->site_count;
  if (known || !te_symbols_put(&parser->locations, (te_word){key, (size_t)length},
                               (te_symbol){.kind = TE_SYMBOL_VALUE, .size = parser->location})) {
    free(key);
    return known || TE_FAIL(parser->in.error, "out of memory");
  }
  parser->last_site_line = 0;
  const te_location owned = {key, key + strlen(key) + 1, location.line};
  return te_parser_emit_prelude(parser, (te_record){.kind = TE_RECORD_SITE, .site = owned}, 1, key);
}

static bool parse_loc(te_parser *parser) {
  te_scanner *in = &parser->in;
  parser->location = 0;
  if (te_scan_peek(in) == '\0') return true;
  char *file = te_scan_string(in), *function = NULL;
  int64_t line = 0;
  bool parsed =
      file && te_scan_expect(in, ',') && te_parse_constant(parser, 0, UINT32_MAX, "the line", &line);
  if (parsed && te_scan_accept(in, ',') && te_scan_peek(in)) parsed = (function = te_scan_string(in)) != NULL;
  parsed = parsed && enter_location(parser, (te_location){file, function ? function : "", (uint32_t)line});
  free(file);
  free(function);
  return parsed;
}

static const struct {
  const char *name;
  bool (*parse)(te_parser *parser);
  bool top_level_only;
} directives[] = {
    {"target", parse_target, true},
    {"const", parse_const, false},
    {"buffer", te_parse_buffer, true},
    {"tilecfg", te_parse_tilecfg, true},
    {"surface", parse_surface, false},
    {"set", te_parse_write, false},
    {"expect", te_parse_expect, false},
    {"fault", parse_fault, false},
    {"for", parse_for, false},
    {"end", parse_end, false},
    {"write", te_parse_write, false},
    {"numerics", parse_numerics, true},
    {"rules", parse_rules, true},
    {"flush", parse_flush, true},
    {"registers", parse_registers, true},
    {"memory", parse_memory, true},
    {"thread", parse_thread, false},
    {"exit", parse_exit, false},
    {"loc", parse_loc, false},
    {"prefetch", parse_prefetch, false},
};

static const char *directive_name(uint32_t index) {
  return directives[index].name;
}

bool te_parse_directive(te_parser *parser) {
  static const te_vocabulary names = {"directive", sizeof directives / sizeof *directives, directive_name};
  uint32_t index;
  if (!te_scan_name(&parser->in, &names, &index)) return false;
  if (directives[index].top_level_only && parser->loop_depth)
    return TE_FAIL(parser->in.error, ".%s cannot be inside a loop; put it before the .for",
                   directives[index].name);
  return directives[index].parse(parser);
}
