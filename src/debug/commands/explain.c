/* `explain`: follows one element back to the multiply or the load that made it, and prints every step. */
#include "debug/timeline/explain.h"
#include "debug/commands/session.h"
#include "text/literal.h"
#include "text/print.h"
#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { K, A, B, PRODUCT, SUM, ROUNDING, A_FROM, B_FROM, COLUMN_COUNT, CELL_SIZE = 96 };

typedef struct line {
  char cells[COLUMN_COUNT][CELL_SIZE];
} line;

static void describe_rounding(const te_rounded *value, char out[CELL_SIZE]) {
  const bool is_float = te_types[value->type].type_class == TE_FLOAT;
  if (is_float && !isfinite(te_to_double(value->type, value->bits)))
    out[0] = 0;
  else if (value->error == 0)
    snprintf(out, CELL_SIZE, "exact");
  else if (is_float)
    snprintf(out, CELL_SIZE, "%+.2g", value->error);
  else
    snprintf(out, CELL_SIZE, "wrapped");
}

/* A sum that is kept as a double reads better as the f32 that it usually is. */
static const char *sum_text(const te_rounded *value, char out[TE_LITERAL_SIZE]) {
  if (value->type == TILEEMU_F64) {
    const uint64_t narrow = te_convert(TILEEMU_F32, TILEEMU_F64, value->bits);
    if (te_convert(TILEEMU_F64, TILEEMU_F32, narrow) == value->bits)
      return te_literal_number(TILEEMU_F32, narrow, out);
  }
  return te_literal_number(value->type, value->bits, out);
}

static void fill_line(const te_guest *guest, const te_explanation *explanation, uint32_t k, line *out) {
  const te_term *term = &explanation->terms[k];
  char text[TE_LITERAL_SIZE];
  snprintf(out->cells[K], CELL_SIZE, "%" PRIu32, k);
  te_literal_number(explanation->operands.a.type, term->a, out->cells[A]);
  te_literal_number(explanation->operands.b.type, term->b, out->cells[B]);
  if (isnan(term->product))
    snprintf(out->cells[PRODUCT], CELL_SIZE, "nan");
  else if (te_types[explanation->operands.a.type].type_class != TE_FLOAT)
    snprintf(out->cells[PRODUCT], CELL_SIZE, "%" PRId64, (int64_t)term->product);
  else
    snprintf(out->cells[PRODUCT], CELL_SIZE, "%.9g", term->product);
  if (term->has_sum) {
    snprintf(out->cells[SUM], CELL_SIZE, *term->chain ? "%-4s %s" : "%s%s", term->chain,
             sum_text(&term->sum, text));
    describe_rounding(&term->sum, out->cells[ROUNDING]);
  }
  te_origin_text(term->a_origin, guest, out->cells[A_FROM]);
  te_origin_text(term->b_origin, guest, out->cells[B_FROM]);
}

static void print_terms(te_debugger *debugger, const te_explanation *explanation) {
  line lines[TE_MAX_TERMS + 1] = {{{"k", "A", "B", "product", "sum", "rounding", "A from", "B from"}}};
  size_t widths[COLUMN_COUNT] = {0};
  bool has_sums = false;
  for (uint32_t k = 0; k < explanation->term_count; k++) {
    fill_line(&debugger->timeline->replay.guest, explanation, k, &lines[k + 1]);
    has_sums |= explanation->terms[k].has_sum;
  }
  for (uint32_t i = 0; i <= explanation->term_count; i++)
    for (uint32_t column = 0; column < COLUMN_COUNT; column++)
      if (strlen(lines[i].cells[column]) > widths[column]) widths[column] = strlen(lines[i].cells[column]);
  for (uint32_t i = 0; i <= explanation->term_count; i++) {
    for (uint32_t column = 0; column < COLUMN_COUNT; column++) {
      if (!has_sums && (column == SUM || column == ROUNDING)) continue;
      const int padding = (int)(widths[column] - strlen(lines[i].cells[column]));
      const bool right_aligned = column == K || column == A || column == B || column == PRODUCT;
      fprintf(debugger->out, "  %*s", right_aligned ? padding : 0, "");
      te_print_safe(debugger->out, lines[i].cells[column]);
      if (!right_aligned && column != B_FROM) fprintf(debugger->out, "%*s", padding, "");
    }
    fputs(i && explanation->terms[i - 1].flushed ? "  a denormal counts as zero\n" : "\n", debugger->out);
  }
}

static void print_origin(te_debugger *debugger, te_origin origin) {
  FILE *out = debugger->out;
  char text[TE_ORIGIN_TEXT_SIZE];
  if (origin.kind == TE_ORIGIN_START) {
    fputs("has not been written\n", out);
  } else if (origin.kind == TE_ORIGIN_SET) {
    fprintf(out, "was set by %s, before #%" PRIu64 "\n",
            debugger->timeline->replay.open_memory ? "the program" : "a directive", origin.number + 1);
  } else {
    if (origin.kind == TE_ORIGIN_INSTRUCTION) fputs("comes from ", out);
    if (origin.kind == TE_ORIGIN_CLIPPED) fputs("was clipped or masked by ", out);
    if (origin.kind == TE_ORIGIN_PADDING) fputs("is padding from ", out);
    if (te_origin_has_address(origin)) {
      fputs("was loaded from ", out);
      te_print_safe(out, te_origin_text(origin, &debugger->timeline->replay.guest, text));
      fputs(" by ", out);
    }
    te_print_instruction(debugger, "", origin.number);
  }
}

/* Names each instruction that supplied one of the operand's values, once. */
static void print_suppliers(te_debugger *debugger, const te_explanation *explanation, bool of_a) {
  const te_grid *grid = of_a ? &explanation->operands.a : &explanation->operands.b;
  char name[TE_GRID_NAME_SIZE];
  te_origin previous = {TE_ORIGIN_START, UINT64_MAX, 0};
  for (uint32_t k = 0; k < explanation->term_count; k++) {
    te_origin origin = of_a ? explanation->terms[k].a_origin : explanation->terms[k].b_origin;
    if (te_origin_is_transfer(origin)) origin.kind = TE_ORIGIN_INSTRUCTION;
    if (origin.kind == previous.kind && origin.number == previous.number) continue;
    fprintf(debugger->out, "%s %" PRIu64 " of %s ", of_a ? "A, row" : "B, column",
            of_a ? explanation->row : explanation->column, te_grid_name(grid, NULL, name));
    print_origin(debugger, origin);
    previous = origin;
  }
}

static void print_explanation(te_debugger *debugger, const te_explanation *explanation) {
  FILE *out = debugger->out;
  print_suppliers(debugger, explanation, true);
  print_suppliers(debugger, explanation, false);
  if (explanation->operands.c.rows) {
    fputs("C = ", out);
    te_print_value(out, explanation->operands.c.type, explanation->c);
    fputc(' ', out);
    print_origin(debugger, explanation->c_origin);
  }
  fprintf(out, "%s\n", explanation->method);
  print_terms(debugger, explanation);
  for (uint32_t i = 0; i < explanation->closing_count; i++) {
    const te_closing *closing = &explanation->closings[i];
    char rounding[CELL_SIZE];
    describe_rounding(&closing->value, rounding);
    fprintf(out, "%s = ", closing->what);
    te_print_value(out, closing->value.type, closing->value.bits);
    fprintf(out, "%s%s\n", !*rounding ? "" : strchr("+-", *rounding) ? ", rounded by " : ", ", rounding);
  }
  if (!explanation->trouble) return;
  const te_term *culprit = &explanation->terms[explanation->culprit];
  fprintf(out, "At k = %" PRIu32 ", %s. It ", explanation->culprit, explanation->trouble);
  print_origin(debugger, explanation->blames_b ? culprit->b_origin : culprit->a_origin);
}

static void explain_state(te_debugger *debugger, uint32_t thread, te_moment moment, uint64_t byte) {
  const te_origin origin = te_origin_of(debugger->timeline, thread, moment, byte);
  print_origin(debugger, origin);
  te_explanation explanation;
  if (origin.kind == TE_ORIGIN_INSTRUCTION &&
      te_explain(debugger->timeline, origin.number, byte, &explanation))
    print_explanation(debugger, &explanation);
}

static void explain_memory(te_debugger *debugger, te_space space, uint64_t address) {
  uint64_t byte;
  const uint64_t store = te_last_store(debugger->timeline, space, address, &byte);
  if (!store) {
    fputs("has not been stored by any instruction so far\n", debugger->out);
    return;
  }
  fputs("was last stored by ", debugger->out);
  te_print_instruction(debugger, "", store);
  fputs("That value ", debugger->out);
  explain_state(debugger, te_timeline_instruction(debugger->timeline, store)->thread, te_before(store), byte);
}

bool te_do_explain(te_debugger *debugger, te_scanner *in) {
  te_timeline *timeline = debugger->timeline;
  te_place place;
  if (!te_parse_place(timeline, debugger->thread, in, (te_place_rules){.default_count = 1}, &place))
    return false;
  if (place.rows.count * place.columns.count != 1)
    return TE_FAIL(in->error, "name one element, as in `explain tmm0[3,5]`");
  const te_contents contents = te_timeline_contents(timeline, debugger->thread);
  const uint64_t row = place.rows.first, column = place.columns.first;
  uint64_t bits;
  if (!te_contents_get(&contents, &place.grid, row, column, &bits))
    return TE_FAIL(in->error, "that memory cannot be accessed");
  te_print_element_name(debugger->out, &contents.guest, &place.grid, row, column);
  fputs(" = ", debugger->out);
  te_print_value(debugger->out, place.grid.type, bits);
  fputc(' ', debugger->out);
  const uint64_t byte = te_grid_byte(&place.grid, row, column);
  if (te_grid_in_state(&place.grid))
    explain_state(debugger, debugger->thread, timeline->moment, byte);
  else
    explain_memory(debugger, place.grid.space, byte);
  return true;
}
