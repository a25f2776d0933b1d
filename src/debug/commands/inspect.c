/* `print` and `x`: tiles, registers and memory as numbers. */
#include "debug/commands/session.h"
#include "text/literal.h"
#include "text/print.h"
#include <inttypes.h>
#include <string.h>

/* Unless a part is asked for, a large buffer is cut to this; one row of it is folded at ROW_LENGTH. */
enum { SHOWN_ROWS = 64, SHOWN_COLUMNS = 256, ROW_LENGTH = 16, MAX_ELEMENTS = 1 << 20 };

typedef struct table {
  FILE *out;
  te_contents contents;
  te_place place;
  bool as_bits;
} table;

static const char *cell(const table *matrix, uint64_t row, uint64_t column, char out[TE_LITERAL_SIZE]) {
  uint64_t bits;
  if (!te_contents_get(&matrix->contents, &matrix->place.grid, row, column, &bits)) return "?";
  return (matrix->as_bits ? te_literal_bits : te_literal_number)(matrix->place.grid.type, bits, out);
}

static int digits_of(uint64_t number) {
  return snprintf(NULL, 0, "%" PRIu64, number);
}

static int cell_width(const table *matrix) {
  const te_place *place = &matrix->place;
  size_t width = (size_t)digits_of(place->columns.first + place->columns.count - 1);
  char text[TE_LITERAL_SIZE];
  for (uint64_t row = 0; row < place->rows.count; row++)
    for (uint64_t column = 0; column < place->columns.count; column++) {
      const size_t length =
          strlen(cell(matrix, place->rows.first + row, place->columns.first + column, text));
      if (length > width) width = length;
    }
  return (int)width;
}

static void print_panel(const table *matrix, te_range columns, int label_width, int width) {
  const te_range rows = matrix->place.rows;
  fprintf(matrix->out, "%*s  ", label_width, "");
  for (uint64_t i = 0; i < columns.count; i++) fprintf(matrix->out, " %*" PRIu64, width, columns.first + i);
  for (uint64_t row = rows.first; row < rows.first + rows.count; row++) {
    char text[TE_LITERAL_SIZE];
    fprintf(matrix->out, "\n%*" PRIu64 " |", label_width, row);
    for (uint64_t i = 0; i < columns.count; i++)
      fprintf(matrix->out, " %*s", width, cell(matrix, row, columns.first + i, text));
  }
  fputc('\n', matrix->out);
}

static void print_matrix(const te_debugger *debugger, const table *matrix) {
  const te_place *place = &matrix->place;
  const int width = cell_width(matrix),
            label_width = digits_of(place->rows.first + place->rows.count - 1) + 1;
  uint64_t fold = place->grid.rows == 1 ? ROW_LENGTH : place->columns.count;
  while (debugger->width && fold > 1 && label_width + 2 + fold * ((uint64_t)width + 1) > debugger->width)
    fold = (fold + 1) / 2;
  for (uint64_t done = 0; done < place->columns.count && !te_interrupted(debugger); done += fold) {
    const uint64_t left = place->columns.count - done;
    if (done && place->rows.count > 1) fputc('\n', matrix->out);
    print_panel(matrix, (te_range){place->columns.first + done, left < fold ? left : fold}, label_width,
                width);
  }
}

static void print_heading(const table *matrix, const char *name) {
  const te_grid *grid = &matrix->place.grid;
  const te_reading *reading = &matrix->place.reading;
  te_print_safe(matrix->out, name);
  fprintf(matrix->out, ": %" PRIu64 "x%" PRIu64 " %s", grid->rows, grid->columns, te_types[grid->type].name);
  if (grid->pack > 1) fputs(", unpacked to K x N", matrix->out);
  if (reading->multiply) fprintf(matrix->out, ", %c of #%" PRIu64, reading->role, reading->multiply);
  if (reading->role == 'B' && grid->pack == 1 && reading->operand.pack > 1)
    fputs(", as stored (add `vnni` for K x N)", matrix->out);
  fputc('\n', matrix->out);
}

static bool cannot_access(const table *matrix, uint64_t address, te_error *error) {
  const te_grid at = {.space = matrix->place.grid.space, .start = address};
  char name[TE_GRID_NAME_SIZE];
  return TE_FAIL(error, "cannot access memory at %s", te_grid_name(&at, &matrix->contents.guest, name));
}

static bool open_table(te_debugger *debugger, te_scanner *in, uint64_t default_count, table *matrix) {
  te_place *place = &matrix->place;
  if (!te_parse_place(debugger->timeline, debugger->thread, in,
                      (te_place_rules){.default_count = default_count}, place))
    return false;
  matrix->out = debugger->out;
  matrix->contents = te_timeline_contents(debugger->timeline, debugger->thread);
  uint64_t bits;
  return te_contents_get(&matrix->contents, &place->grid, place->rows.first, place->columns.first, &bits) ||
         cannot_access(matrix, te_grid_byte(&place->grid, place->rows.first, place->columns.first),
                       in->error);
}

bool te_do_print(te_debugger *debugger, te_scanner *in) {
  table matrix = {.as_bits = te_scan_accept(in, '/')};
  if (matrix.as_bits && !te_scan_whole(in, "x"))
    return TE_FAIL(in->error, "the only format is /x; a type goes after the name, as in `print tmm0 f32`");
  if (!open_table(debugger, in, ROW_LENGTH, &matrix)) return false;
  te_place *place = &matrix.place;
  if (place->rows.count * place->columns.count == 1) {
    uint64_t bits;
    te_contents_get(&matrix.contents, &place->grid, place->rows.first, place->columns.first, &bits);
    te_print_element_name(matrix.out, &matrix.contents.guest, &place->grid, place->rows.first,
                          place->columns.first);
    fputs(" = ", matrix.out);
    te_print_value(matrix.out, place->grid.type, bits);
    fputc('\n', matrix.out);
    return true;
  }
  const bool cut = !place->indexed && !te_grid_in_state(&place->grid) &&
                   (place->rows.count > SHOWN_ROWS || place->columns.count > SHOWN_COLUMNS);
  if (cut && place->rows.count > SHOWN_ROWS) place->rows.count = SHOWN_ROWS;
  if (cut && place->columns.count > SHOWN_COLUMNS) place->columns.count = SHOWN_COLUMNS;
  if (place->rows.count * place->columns.count > MAX_ELEMENTS)
    return TE_FAIL(in->error, "that is more than %d elements; give a range, as in [0:4,0:8]", MAX_ELEMENTS);
  char name[TE_GRID_NAME_SIZE];
  print_heading(&matrix, te_grid_name(&place->grid, &matrix.contents.guest, name));
  print_matrix(debugger, &matrix);
  if (cut) fputs("That is only its start; a range such as [64:128,0:16] shows another part.\n", matrix.out);
  return true;
}

/* gdb's letters after "x/". */
typedef struct examine_format {
  uint64_t count;
  char format, size;
} examine_format;

static bool take_format(te_scanner *in, examine_format *wanted) {
  if (!te_scan_accept(in, '/')) return true;
  const size_t digits = strspn(in->at, "0123456789");
  if (digits) wanted->count = strtoull(in->at, NULL, 10);
  for (in->at += digits; *in->at && *in->at != ' ' && *in->at != '\t'; in->at++) {
    if (!strchr("xdufbhwg", *in->at))
      return TE_FAIL(in->error, "after x/ come a count, one of x d u f, and one of b h w g");
    *(strchr("xduf", *in->at) ? &wanted->format : &wanted->size) = *in->at;
  }
  return (wanted->count && wanted->count <= MAX_ELEMENTS) ||
         TE_FAIL(in->error, "the count must lie between 1 and %d", MAX_ELEMENTS);
}

static tileemu_type examined_type(examine_format wanted, tileemu_type natural) {
  static const tileemu_type TYPES[][4] = {{TILEEMU_U8, TILEEMU_U16, TILEEMU_U32, TILEEMU_U64},
                                          {TILEEMU_S8, TILEEMU_S16, TILEEMU_S32, TILEEMU_S64},
                                          {TILEEMU_E5M2, TILEEMU_F16, TILEEMU_F32, TILEEMU_F64}};
  static const char SIZES[] = "bhwg";
  const bool is_float = te_types[natural].type_class == TE_FLOAT;
  const uint32_t bits = te_types[natural].bits < 8 ? 8 : te_types[natural].bits;
  const uint32_t own_size = (uint32_t)__builtin_ctz(bits / 8);
  uint32_t size = wanted.size ? (uint32_t)(strchr(SIZES, wanted.size) - SIZES) : own_size;
  if (size == own_size && (!wanted.format || wanted.format == 'x' || (wanted.format == 'f' && is_float)))
    return natural;
  if (wanted.format == 'f' && !wanted.size) size = 2;
  return TYPES[wanted.format == 'f' ? 2 : wanted.format == 'd'][size];
}

bool te_do_examine(te_debugger *debugger, te_scanner *in) {
  examine_format wanted = {.count = ROW_LENGTH};
  table matrix;
  if (!take_format(in, &wanted) || !open_table(debugger, in, 1, &matrix)) return false;
  te_grid *grid = &matrix.place.grid;
  if (te_grid_in_state(grid)) return TE_FAIL(in->error, "x shows memory; `print` shows tiles and registers");
  *grid = te_dense_grid(grid->space, te_grid_byte(grid, matrix.place.rows.first, matrix.place.columns.first),
                        examined_type(wanted, grid->type), 1, wanted.count);
  matrix.place.rows = (te_range){0, 1};
  matrix.place.columns = (te_range){0, wanted.count};
  matrix.as_bits = wanted.format == 'x' || (!wanted.format && grid->type == TILEEMU_U8);
  const int width = cell_width(&matrix);
  const uint64_t per_line = te_types[grid->type].bits <= 8 ? 16 : 8;
  for (uint64_t i = 0; i < wanted.count && !te_interrupted(debugger); i++) {
    const te_grid at = {.space = grid->space, .start = te_grid_byte(grid, 0, i)};
    char name[TE_GRID_NAME_SIZE], text[TE_LITERAL_SIZE];
    uint64_t bits;
    const bool readable = te_contents_get(&matrix.contents, grid, 0, i, &bits);
    if (i && (i % per_line == 0 || !readable)) fputc('\n', matrix.out);
    if (!readable) return cannot_access(&matrix, at.start, in->error);
    if (i % per_line == 0) {
      te_print_safe(matrix.out, te_grid_name(&at, &matrix.contents.guest, name));
      fprintf(matrix.out, ":%*s", strlen(name) < 8 ? 8 - (int)strlen(name) : 0, "");
    }
    fprintf(matrix.out, " %*s", width, cell(&matrix, 0, i, text));
  }
  fputc('\n', matrix.out);
  return true;
}
