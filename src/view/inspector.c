/* The inspector: the value of the element in focus, the products that made it, and where it came from. */
#include "debug/commands/place.h"
#include "text/literal.h"
#include "view/paint.h"
#include <inttypes.h>
#include <math.h>

enum { LINE_HEIGHT = 19, BARS_HEIGHT = 72, FOOT = 148 };

void te_focus_caption(const te_view *view, char out[TE_CAPTION_SIZE]) {
  const te_spot *focus = &view->focus;
  te_text text;
  FILE *stream = te_text_start(&text);
  char number[TE_LITERAL_SIZE];
  if (focus->area == TE_AREA_MEMORY)
    fprintf(stream, "[%" PRId64 ",%" PRId64 "]", (int64_t)focus->row, (int64_t)focus->column);
  else if (focus->area != TE_AREA_NONE)
    te_print_element_name(stream, NULL, &focus->grid, focus->row, focus->column);
  if (focus->area != TE_AREA_NONE)
    fprintf(stream, " = %s", te_literal_number(focus->grid.type, view->focus_bits, number));
  memcpy(out, te_text_end(&text), TE_CAPTION_SIZE);
}

/* Products stand above the columns of A that they come from. */
static void paint_bars(te_canvas *canvas, te_box box, const double *values, uint32_t count) {
  double magnitudes[TE_MAX_TERMS];
  memcpy(magnitudes, values, count * sizeof *values);
  const double scale = te_heat_scale(magnitudes, count);
  const double width = box.width / count, half = box.height / 2, axis = box.y + half;
  te_fill(canvas, (te_box){box.x, axis, box.width, 1}, TE_RULE);
  for (uint32_t k = 0; k < count; k++) {
    const double value = values[k], x = box.x + k * width + 1;
    if (!isfinite(value)) {
      te_paint_value(canvas, (te_box){x, box.y, width - 1, box.height}, value, 1, 1);
      continue;
    }
    const double height = value == 0 ? 0 : fmax(1, fmin(fabs(value) / scale, 1) * half);
    te_fill(canvas, (te_box){x, value > 0 ? axis - height : axis + 1, width - 2, height},
            te_heat_colour(copysign(0.35 + 0.55 * height / half, value)));
  }
}

static void write_origin(te_pen *pen, const te_view *view, te_origin origin) {
  char address[TE_ORIGIN_TEXT_SIZE];
  te_text site;
  te_origin_text(origin, &view->timeline->replay.guest, address);
  if (origin.kind == TE_ORIGIN_START || origin.kind == TE_ORIGIN_SET) {
    te_write(pen, TE_FONT_SMALL, TE_MUTED, "%s",
             origin.kind == TE_ORIGIN_SET ? "set from outside" : "not written yet");
    return;
  }
  if (origin.kind == TE_ORIGIN_INSTRUCTION)
    te_write(pen, TE_FONT_SMALL, TE_INK, "%s", te_timeline_info(view->timeline, origin.number)->mnemonic);
  else
    te_write(pen, TE_FONT_SMALL, TE_INK, "%s", address);
  if (origin.number)
    te_write(pen, TE_FONT_SMALL, TE_MUTED, "   #%" PRIu64 "  %s", origin.number,
             te_site_text(view, origin.number, &site));
}

static te_pen line_at(te_canvas *canvas, te_box box, double y) {
  return (te_pen){canvas, box.x, box.y + y, box.x + box.width};
}

static te_box bars_in(te_box box) {
  return (te_box){box.x, box.y + 58, box.width, BARS_HEIGHT};
}

static void paint_neighbours(te_page *page, te_box box) {
  const te_view *view = page->view;
  const te_neighbours *line = &view->neighbours;
  const te_box bars = bars_in(box);
  paint_bars(&page->canvas, bars, line->values, line->count);
  const te_box own = te_box_of_cells(bars, (te_cells){0, 0, 1, line->count}, (te_cells){0, line->own, 1, 1});
  te_outline(&page->canvas, te_box_inset(own, -2), 3, 1.5, TE_INK);
  te_pen pen = line_at(&page->canvas, box, FOOT);
  te_write(&pen, TE_FONT_SMALL, TE_FAINT, "in %s %" PRIu64, line->is_column ? "column" : "row",
           line->is_column ? view->focus.column : view->focus.row);
}

static void paint_explanation(te_page *page, te_box box) {
  const te_view *view = page->view;
  const te_explanation *explanation = &view->explanation;
  const te_term *term = &explanation->terms[explanation->culprit];
  char c[TE_LITERAL_SIZE] = "0";
  if (explanation->operands.c.rows) te_literal_number(explanation->operands.c.type, explanation->c, c);
  te_pen pen = line_at(&page->canvas, box, 42);
  te_write(&pen, TE_FONT_SMALL, TE_MUTED, "%s + %" PRIu32 " products", c, explanation->term_count);
  if (explanation->trouble)
    te_write_right(&pen, TE_FONT_SMALL, TE_NAN_COLOUR, "k = %" PRIu32 ": %s", term->b_row,
                   explanation->trouble);
  double products[TE_MAX_TERMS];
  for (uint32_t k = 0; k < explanation->term_count; k++) products[k] = explanation->terms[k].product;
  paint_bars(&page->canvas, bars_in(box), products, explanation->term_count);

  pen = line_at(&page->canvas, box, FOOT);
  te_write(&pen, TE_FONT_SMALL, TE_A_COLOUR, "A[%" PRIu64 ",%" PRIu32 "]", explanation->row, term->a_column);
  pen.x = box.x + 64;
  write_origin(&pen, view, term->a_origin);
  pen = line_at(&page->canvas, box, FOOT + LINE_HEIGHT);
  te_write(&pen, TE_FONT_SMALL, TE_B_COLOUR, "B[%" PRIu32 ",%" PRIu64 "]", term->b_row, explanation->column);
  pen.x = box.x + 64;
  write_origin(&pen, view, term->b_origin);
}

void te_paint_inspector(te_page *page, te_box box) {
  const te_view *view = page->view;
  const te_spot *focus = &view->focus;
  if (focus->area == TE_AREA_NONE) return;
  char caption[TE_CAPTION_SIZE], bits[TE_LITERAL_SIZE];
  te_focus_caption(view, caption);
  te_pen pen = line_at(&page->canvas, box, 14);
  te_write(&pen, TE_FONT_CODE_LARGE, te_is_nan(focus->grid.type, view->focus_bits) ? TE_NAN_COLOUR : TE_INK,
           "%s ", caption);
  te_write_right(&pen, TE_FONT_SMALL, TE_FAINT, "%s",
                 te_literal_bits(focus->grid.type, view->focus_bits, bits));
  if (view->explained) {
    paint_explanation(page, box);
    return;
  }
  pen = line_at(&page->canvas, box, 42);
  const bool has_source =
      view->focus_origin.kind == TE_ORIGIN_INSTRUCTION || te_origin_has_address(view->focus_origin);
  te_write(&pen, TE_FONT_SMALL, TE_MUTED, "%s%s", te_types[focus->grid.type].name,
           focus->area == TE_AREA_MEMORY ? " at "
           : has_source                  ? " from "
                                         : ", ");
  write_origin(&pen, view, view->focus_origin);
  if (focus->area != TE_AREA_MEMORY) paint_neighbours(page, box);
}
