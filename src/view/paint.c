/* What the panels of the page share: colours, heat maps and bits of text. */
#include "view/paint.h"
#include <inttypes.h>
#include <math.h>

te_colour te_action_colour(te_op_action action) {
  static const te_colour COLOURS[TE_ACTION_COUNT] = {
      [TE_ACTION_CONFIGURE] = 0x8592AD, [TE_ACTION_ZERO] = 0x55617A,     [TE_ACTION_LOAD] = 0x3FA9F5,
      [TE_ACTION_STORE] = 0x3DD6B0,     [TE_ACTION_PREFETCH] = 0x2C6390, [TE_ACTION_MULTIPLY] = 0xF5A83F,
      [TE_ACTION_MOVE] = 0xB79CFF};
  return COLOURS[te_action_shown(action)];
}

te_colour te_role_colour(char role) {
  return role == 'A' ? TE_A_COLOUR : role == 'B' ? TE_B_COLOUR : TE_ACCENT;
}

te_pen te_paint_panel(te_page *page, te_box box, const char *title) {
  te_fill_rounded(&page->canvas, box, 10, TE_PANEL);
  te_pen pen = {&page->canvas, box.x + 16, box.y + 21, box.x + box.width - 16};
  te_write(&pen, TE_FONT_STRONG, TE_INK, "%s", title);
  pen.x += 10;
  return pen;
}

static int by_value(const void *left, const void *right) {
  const double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

double te_heat_scale(double *values, uint64_t count) {
  uint64_t kept = 0;
  for (uint64_t i = 0; i < count; i++)
    if (isfinite(values[i]) && values[i] != 0) values[kept++] = fabs(values[i]);
  if (!kept) return 1;
  qsort(values, kept, sizeof *values, by_value);
  return fmin(values[kept - 1], 4 * values[kept / 2]);
}

/* Lightness rises with magnitude on both sides, blue below zero and amber above: colour blindness keeps both.
 */
te_colour te_heat_colour(double share) {
  static const te_colour RAMPS[2][5] = {{0x222B3D, 0x1E4678, 0x2373BC, 0x45A9EE, 0xA9E2FF},
                                        {0x222B3D, 0x6B3F2A, 0xBC6428, 0xF29B38, 0xFFE09A}};
  const double position = pow(fmin(fabs(share), 1), 0.8) * 4;
  const int stop = position >= 4 ? 3 : (int)position;
  return te_mix(RAMPS[share > 0][stop], RAMPS[share > 0][stop + 1], position - stop);
}

/* A NaN bears a cross and an infinity its sign, so that they do not rest on colour alone. */
static void mark_special(te_canvas *canvas, te_box cell, double value) {
  const double reach = fmin(cell.width, cell.height) * 0.24;
  if (reach * canvas->scale < 1.7) return;
  const double x = cell.x + (cell.width - 1 / canvas->scale) / 2,
               y = cell.y + (cell.height - 1 / canvas->scale) / 2;
  if (isnan(value)) {
    te_line(canvas, x - reach, y - reach, x + reach, y + reach, 1.2, 0x4A0626);
    te_line(canvas, x - reach, y + reach, x + reach, y - reach, 1.2, 0x4A0626);
    return;
  }
  te_line(canvas, x - reach, y, x + reach, y, 1.4, TE_BACKGROUND);
  if (value > 0) te_line(canvas, x, y - reach, x, y + reach, 1.4, TE_BACKGROUND);
}

void te_paint_value(te_canvas *canvas, te_box cell, double value, double scale, double presence) {
  const te_colour colour = isnan(value)   ? TE_NAN_COLOUR
                           : isinf(value) ? TE_INFINITY_COLOUR
                           : value == 0   ? 0x192030
                                          : te_heat_colour(value / scale);
  te_fill_cell(canvas, cell, te_mix(TE_PANEL, colour, presence));
  if (!isfinite(value)) mark_special(canvas, cell, value);
}

te_box te_box_of_cells(te_box box, te_cells all, te_cells part) {
  const double width = box.width / (double)all.columns, height = box.height / (double)all.rows;
  return (te_box){box.x + (double)(part.column - all.column) * width,
                  box.y + (double)(part.row - all.row) * height, (double)part.columns * width,
                  (double)part.rows * height};
}

static double scale_of(const te_grid *grid, const te_state *state) {
  enum { SAMPLES = 1024 };
  double values[SAMPLES];
  const uint64_t all = grid->rows * grid->columns, count = all < SAMPLES ? all : SAMPLES;
  for (uint64_t i = 0; i < count; i++) {
    const uint64_t index = i * all / count;
    values[i] =
        te_to_double(grid->type, te_state_element(state, grid, index / grid->columns, index % grid->columns));
  }
  return te_heat_scale(values, count);
}

uint64_t te_paint_grid(te_page *page, te_area area, te_box box, const te_grid *grid, const te_state *state,
                       const te_state *old) {
  if (!grid->rows) return 0;
  const te_cells all = {0, 0, (int64_t)grid->rows, (int64_t)grid->columns};
  const double scale = scale_of(grid, state);
  uint64_t changes = 0;
  for (uint64_t row = 0; row < grid->rows; row++)
    for (uint64_t column = 0; column < grid->columns; column++) {
      const uint64_t bits = te_state_element(state, grid, row, column);
      const bool changed = old && bits != te_state_element(old, grid, row, column);
      te_paint_value(&page->canvas,
                     te_box_of_cells(box, all, (te_cells){(int64_t)row, (int64_t)column, 1, 1}),
                     te_to_double(grid->type, bits), scale, !old || changed || !bits ? 1 : 0.45);
      changes += changed;
    }
  page->regions[page->region_count++] = (te_region){box, area, *grid, all};
  return changes;
}

/* Without memory for a stream the text stays empty, and what would have gone there goes to standard error. */
FILE *te_text_start(te_text *text) {
  memset(text->string, 0, sizeof text->string);
  text->stream = fmemopen(text->string, sizeof text->string - 1, "w");
  return text->stream ? text->stream : stderr;
}

const char *te_text_end(te_text *text) {
  if (text->stream) fclose(text->stream);
  return text->string;
}

const char *te_short_site(const te_scene *scene, te_site site, te_text *text) {
  te_print_site(te_text_start(text), scene, site);
  const char *slash = strrchr(te_text_end(text), '/');
  return slash ? slash + 1 : text->string;
}

const char *te_site_text(const te_view *view, uint64_t number, te_text *text) {
  return te_short_site(&view->timeline->replay.results.scene,
                       te_timeline_instruction(view->timeline, number)->site, text);
}
