/* The memory panel: the matrix that a load or store belongs to, with its footprint lit. */
#include "view/paint.h"
#include <inttypes.h>
#include <math.h>

static const te_box ROOM = {1168, 356, 392, 350};

static bool read_cell(const te_memory_window *window, const te_contents *contents, int64_t row,
                      int64_t column, double *value) {
  const te_grid one =
      te_dense_grid(window->matrix.space, te_cell_address(window, row, column), window->matrix.type, 1, 1);
  uint64_t bits;
  const bool readable = te_contents_get(contents, &one, 0, 0, &bits);
  *value = te_to_double(one.type, bits);
  return readable;
}

static double scale_of(const te_memory_window *window, const te_contents *contents) {
  enum { SAMPLES = 2048 };
  double values[SAMPLES];
  uint64_t count = 0;
  const te_cells *shown = &window->shown;
  for (int64_t row = shown->row; row < shown->row + shown->rows; row++)
    for (int64_t column = shown->column; column < shown->column + shown->columns && count < SAMPLES; column++)
      if (te_memory_cell(window, row, column) == TE_CELL_TOUCHED)
        count += read_cell(window, contents, row, column, &values[count]);
  return te_heat_scale(values, count);
}

static bool is_asked_for(const te_memory_window *window, int64_t row, int64_t column) {
  const te_cell_kind kind = te_memory_cell(window, row, column);
  return kind == TE_CELL_TOUCHED || kind == TE_CELL_CLIPPED;
}

/* The colour of the factor or value in focus that came from this cell, or 0. */
static te_colour feeds_focus(const te_view *view, int64_t row, int64_t column) {
  const te_memory_window *window = &view->memory;
  if (te_memory_cell(window, row, column) != TE_CELL_TOUCHED && view->focus.area != TE_AREA_MEMORY) return 0;
  const uint64_t address = te_cell_address(window, row, column),
                 size = te_types[window->matrix.type].bits / 8U;
  const te_origin *own = &view->focus_origin;
  if (te_origin_has_address(*own) && own->address - address < size) return TE_INK;
  for (uint32_t k = 0; view->explained && k < view->explanation.term_count; k++) {
    const te_term *term = &view->explanation.terms[k];
    if (term->a_origin.number == window->number && term->a_origin.address - address < size)
      return TE_A_COLOUR;
    if (term->b_origin.number == window->number && term->b_origin.address - address < size)
      return TE_B_COLOUR;
  }
  return 0;
}

static te_colour footprint_colour(const te_view *view, int64_t row, int64_t column) {
  return is_asked_for(&view->memory, row, column) ? TE_INK : 0;
}

/* Draws a line round each patch of cells that have a colour. */
static void trace_edges(te_page *page, te_box box,
                        te_colour (*colour_of)(const te_view *, int64_t, int64_t)) {
  const te_view *view = page->view;
  const te_cells *shown = &view->memory.shown;
  for (int64_t row = shown->row; row < shown->row + shown->rows; row++)
    for (int64_t column = shown->column; column < shown->column + shown->columns; column++) {
      const te_colour colour = colour_of(view, row, column);
      if (!colour) continue;
      const te_box cell = te_box_inset(te_box_of_cells(box, *shown, (te_cells){row, column, 1, 1}), -1);
      if (!colour_of(view, row - 1, column))
        te_fill(&page->canvas, (te_box){cell.x, cell.y, cell.width, 2}, colour);
      if (!colour_of(view, row, column - 1))
        te_fill(&page->canvas, (te_box){cell.x, cell.y, 2, cell.height}, colour);
      if (!colour_of(view, row + 1, column))
        te_fill(&page->canvas, (te_box){cell.x, cell.y + cell.height - 2, cell.width, 2}, colour);
      if (!colour_of(view, row, column + 1))
        te_fill(&page->canvas, (te_box){cell.x + cell.width - 2, cell.y, 2, cell.height}, colour);
    }
}

/* True if any cell is clipped. */
static bool paint_cells(te_page *page, te_box box) {
  const te_memory_window *window = &page->view->memory;
  const te_contents contents = te_timeline_contents(page->view->timeline, page->view->thread);
  const te_cells *shown = &window->shown;
  const double scale = scale_of(window, &contents);
  bool any_clipped = false;
  for (int64_t row = shown->row; row < shown->row + shown->rows; row++)
    for (int64_t column = shown->column; column < shown->column + shown->columns; column++) {
      const te_cell_kind kind = te_memory_cell(window, row, column);
      const te_box cell = te_box_of_cells(box, *shown, (te_cells){row, column, 1, 1});
      double value;
      if (kind == TE_CELL_CLIPPED)
        te_hatch(&page->canvas, cell, TE_ALARM);
      else if (kind != TE_CELL_OUTSIDE && read_cell(window, &contents, row, column, &value))
        te_paint_value(&page->canvas, cell, value, scale,
                       kind == TE_CELL_TOUCHED ? 1
                       : isfinite(value)       ? 0.3
                                               : 0.7);
      any_clipped |= kind == TE_CELL_CLIPPED;
    }
  return any_clipped;
}

static void paint_axes(te_canvas *canvas, te_box box, const te_cells *shown) {
  te_pen pen = {canvas, box.x, box.y - 11, box.x + box.width};
  te_write(&pen, TE_FONT_SMALL, TE_FAINT, "%" PRId64, shown->column);
  if (shown->columns > 1)
    te_write_right(&pen, TE_FONT_SMALL, TE_FAINT, "%" PRId64, shown->column + shown->columns - 1);
  pen = (te_pen){canvas, TE_MEMORY_BOX.x + 2, box.y + 6, box.x - 7};
  te_write_right(&pen, TE_FONT_SMALL, TE_FAINT, "%" PRId64, shown->row);
  pen = (te_pen){canvas, TE_MEMORY_BOX.x + 2, box.y + box.height - 6, box.x - 7};
  if (box.height > 26)
    te_write_right(&pen, TE_FONT_SMALL, TE_FAINT, "%" PRId64, shown->row + shown->rows - 1);
}

static void paint_captions(te_page *page, bool any_clipped) {
  const te_memory_window *window = &page->view->memory;
  const te_grid *matrix = &window->matrix;
  const double left = TE_MEMORY_BOX.x + 16, right = TE_MEMORY_BOX.x + TE_MEMORY_BOX.width - 16;
  char name[TE_GRID_NAME_SIZE];
  te_pen pen = {&page->canvas, left, TE_MEMORY_BOX.y + 44, right};
  te_write(&pen, TE_FONT_SMALL, TE_INK, "%s  ",
           te_grid_name(matrix, &page->view->timeline->replay.guest, name));
  if (!window->guessed)
    te_write(&pen, TE_FONT_SMALL, TE_MUTED, "%" PRIu64 "×%" PRIu64 " ", matrix->rows, matrix->columns);
  te_write(&pen, TE_FONT_SMALL, TE_MUTED, "%s, rows %" PRIu64 " bytes apart", te_types[matrix->type].name,
           matrix->pitch);

  const te_op_action action = te_ops[window->op.opcode].action;
  pen.x = left;
  pen.y = TE_MEMORY_BOX.y + TE_MEMORY_BOX.height - 21;
  if (action == TE_ACTION_PREFETCH)
    te_write(&pen, TE_FONT_SMALL, TE_MUTED, "prefetched");
  else
    te_write(&pen, TE_FONT_SMALL, te_action_colour(action), "%" PRIu32 " bytes %s", window->bytes,
             action == TE_ACTION_STORE ? "stored" : "loaded");
  if (window->clipped_bytes)
    te_write_right(&pen, TE_FONT_SMALL, TE_ALARM, "%" PRIu32 " bytes clipped by the surface",
                   window->clipped_bytes);
  else if (any_clipped)
    te_write_right(&pen, TE_FONT_SMALL, TE_ALARM, "hatched: not accessed");
  else if (page->view->timeline->replay.open_memory)
    te_write_right(&pen, TE_FONT_SMALL, TE_FAINT, "a recording holds only what was touched");
}

void te_paint_memory(te_page *page) {
  const te_memory_window *window = &page->view->memory;
  te_pen pen =
      te_paint_panel(page, TE_MEMORY_BOX, window->matrix.space == TE_SPACE_LOCAL ? "Local memory" : "Memory");
  if (!window->number || window->shown.rows <= 0 || window->shown.columns <= 0) {
    te_write(&pen, TE_FONT_SMALL, TE_FAINT, "no load or store is behind this");
    return;
  }
  te_text site;
  te_write(&pen, TE_FONT_CODE, TE_MUTED, "#%" PRIu64 " %s ", window->number,
           te_ops[window->op.opcode].mnemonic);
  te_write_right(&pen, TE_FONT_SMALL, TE_MUTED, "%s", te_site_text(page->view, window->number, &site));
  const double rows = (double)window->shown.rows, columns = (double)window->shown.columns;
  const double across = fmin(ROOM.width / columns, 28), down = fmin(ROOM.height / rows, 28);
  const te_box box = {ROOM.x, ROOM.y, columns * fmin(across, 2.5 * down), rows * fmin(down, 2.5 * across)};
  const bool any_clipped = paint_cells(page, box);
  trace_edges(page, box, footprint_colour);
  trace_edges(page, box, feeds_focus);
  paint_axes(&page->canvas, box, &window->shown);
  paint_captions(page, any_clipped);
  page->regions[page->region_count++] = (te_region){box, TE_AREA_MEMORY, window->matrix, window->shown};
}
