/* The row of tiles or registers, and the stage on which A and B meet in C. */
#include "view/paint.h"
#include <inttypes.h>
#include <math.h>

enum { CARD_GAP = 8 };

static const te_box A_BOX = {404, 540, 420, 192}, B_BOX = {836, 316, 256, 196}, C_BOX = {836, 540, 256, 192},
                    INSPECTOR_BOX = {404, 320, 420, 186};

static te_cells cells_of(const te_grid *grid) {
  return (te_cells){0, 0, (int64_t)grid->rows, (int64_t)grid->columns};
}

/* A tile takes the share of the room that its configured shape has of the greatest one. */
static te_box fit(te_canvas *canvas, te_box room, const te_grid *grid, double full_rows) {
  te_fill_rounded(canvas, te_box_inset(room, -2), 3, TE_WELL);
  if (!grid->rows) return room;
  if (grid->space == TE_SPACE_TILE) {
    const te_grid bytes = te_grid_stored(*grid, TILEEMU_U8);
    room.width *= (double)bytes.columns / TE_ROW_BYTES;
    room.height *= (double)bytes.rows / TE_TILE_ROWS;
  } else {
    room.height *= fmin(1, (double)grid->rows / full_rows);
  }
  return room;
}

static void ring(te_canvas *canvas, te_box box, te_colour colour) {
  box.width -= 1 / canvas->scale;
  box.height -= 1 / canvas->scale;
  te_outline(canvas, te_box_inset(box, -3), 4, 4, TE_BACKGROUND);
  te_outline(canvas, te_box_inset(box, -2), 3, 2, colour);
}

static void ring_focus(te_page *page, te_area area, te_box box, const te_grid *grid) {
  const te_spot *focus = &page->view->focus;
  uint64_t row, column;
  if (focus->area == TE_AREA_NONE || focus->area == TE_AREA_MEMORY ||
      (focus->area != area && focus->area != TE_AREA_CARDS) ||
      !te_grid_find(grid, te_grid_byte(&focus->grid, focus->row, focus->column), &row, &column))
    return;
  if (focus->area == area && focus->grid.start == grid->start) {
    row = focus->row < grid->rows ? focus->row : row;
    column = focus->column < grid->columns ? focus->column : column;
  }
  ring(&page->canvas, te_box_of_cells(box, cells_of(grid), (te_cells){(int64_t)row, (int64_t)column, 1, 1}),
       TE_INK);
}

static void badge(te_pen *pen, char role, bool is_lit) {
  const te_box box = {pen->x, pen->y - 9, 18, 18};
  te_fill_rounded(pen->canvas, box, 5, is_lit ? te_role_colour(role) : TE_RULE);
  te_pen letter = {pen->canvas, box.x + 3.6, pen->y, box.x + 18};
  te_write(&letter, TE_FONT_STRONG, is_lit ? TE_BACKGROUND : TE_MUTED, "%c", role);
  pen->x += 24;
}

static bool shares_bytes(const te_grid *first, const te_grid *second) {
  return first->rows && second->rows &&
         (first->start - second->start < te_grid_span(second) ||
          second->start - first->start < te_grid_span(first));
}

static void paint_card(te_page *page, te_box box, const te_card *card) {
  const te_view *view = page->view;
  te_canvas *canvas = &page->canvas;
  const te_grid *grid = &card->grid;
  const te_operands *operands = &view->stage.operands;
  const te_instruction *last = view->number ? te_timeline_instruction(view->timeline, view->number) : NULL;
  const bool is_current = shares_bytes(grid, &view->written),
             is_written = is_current && last && last->written_size;
  char name[TE_GRID_NAME_SIZE];
  te_pen pen = {canvas, box.x + 10, box.y + 17, box.x + box.width - 10};
  if (grid->rows && card->reading.role)
    badge(&pen, card->reading.role,
          shares_bytes(grid, &operands->a) || shares_bytes(grid, &operands->b) ||
              shares_bytes(grid, &operands->data));
  te_write(&pen, TE_FONT_STRONG, grid->rows ? TE_INK : TE_FAINT, "%s", te_grid_name(grid, NULL, name));
  if (grid->rows) te_write_right(&pen, TE_FONT_SMALL, TE_MUTED, "%s", te_types[grid->type].name);

  const te_box map = fit(canvas, (te_box){box.x + 7, box.y + 34, 128, 112}, grid, 8);
  const uint64_t changes =
      te_paint_grid(page, TE_AREA_CARDS, map, grid, &view->after, is_written ? &view->before : NULL);
  ring_focus(page, TE_AREA_CARDS, map, grid);
  pen = (te_pen){canvas, box.x + 8, box.y + box.height - 12, box.x + box.width - 7};
  if (!grid->rows) {
    te_write(&pen, TE_FONT_SMALL, TE_FAINT, "not configured");
    return;
  }
  te_write(&pen, TE_FONT_SMALL, TE_MUTED, "%" PRIu64 "×%" PRIu64, grid->rows, grid->columns);
  if (!is_current || !last) return;
  const te_colour colour = te_action_colour(te_ops[last->opcode].action);
  if (is_written)
    te_write_right(&pen, TE_FONT_SMALL, colour, "%" PRIu64 " changed", changes);
  else
    te_write_right(&pen, TE_FONT_SMALL, colour, "%s", last->marks & TE_MARK_FAULT ? "faulted" : "stored");
  te_outline(canvas, box, 10, 2, colour);
}

static void paint_register_file(te_page *page, te_box box) {
  const te_view *view = page->view;
  const int64_t count = view->timeline->idle.settings.registers, columns = 16;
  te_pen pen = te_paint_panel(page, box, "Register file");
  te_write_right(&pen, TE_FONT_SMALL, TE_MUTED, "r0 to r%" PRId64, count - 1);
  const te_box map = {box.x + 16, box.y + 40, box.width - 32, box.height - 54};
  for (int64_t i = 0; i < count; i++) {
    const char role = view->register_roles[i];
    const te_grid own = te_dense_grid(TE_SPACE_REGISTERS, TE_GRF_OFFSET + (uint64_t)i * TE_GRF_BYTES,
                                      TILEEMU_U8, 1, TE_GRF_BYTES);
    const te_colour colour = !role ? TE_WELL : role == '-' ? TE_MUTED : te_role_colour(role);
    const te_box cell = te_box_of_cells(map, (te_cells){0, 0, count / columns, columns},
                                        (te_cells){i / columns, i % columns, 1, 1});
    te_fill_rounded(&page->canvas, te_box_inset(cell, 1), 2,
                    !role || shares_bytes(&own, &view->written) ? colour : te_mix(TE_PANEL, colour, 0.45));
  }
}

void te_paint_cards(te_page *page) {
  const double width = (TE_CARDS_BOX.width + CARD_GAP) / TE_CARDS;
  const uint32_t places = page->view->is_xe ? TE_XE_CARDS : TE_CARDS;
  if (page->view->is_xe)
    paint_register_file(page, (te_box){floor(TE_CARDS_BOX.x + places * width), TE_CARDS_BOX.y,
                                       ceil(TE_CARDS_BOX.width - places * width), TE_CARDS_BOX.height});
  for (uint32_t i = 0; i < places; i++) {
    const te_box box = {floor(TE_CARDS_BOX.x + i * width), TE_CARDS_BOX.y, ceil(width - CARD_GAP),
                        TE_CARDS_BOX.height};
    te_fill_rounded(&page->canvas, box, 10, i < page->view->card_count ? TE_PANEL : TE_WELL);
    if (i < page->view->card_count) paint_card(page, box, &page->view->cards[i]);
  }
}

static te_box paint_operand(te_page *page, te_area area, te_box room, const te_grid *grid) {
  const te_stage *stage = &page->view->stage;
  const char role = (char)(area == TE_AREA_A ? 'A' : area == TE_AREA_B ? 'B' : 'C');
  char name[TE_GRID_NAME_SIZE];
  te_pen pen = {&page->canvas, room.x, room.y - 14, room.x + room.width};
  badge(&pen, role, true);
  te_write(&pen, TE_FONT_STRONG, TE_INK, "%s  ", te_grid_name(grid, NULL, name));
  te_write(&pen, TE_FONT_SMALL, TE_MUTED, "%" PRIu64 "×%" PRIu64 " %s%s", grid->rows, grid->columns,
           te_types[grid->type].name, grid->pack > 1 ? ", unpacked" : "");
  const te_box box = fit(&page->canvas, room, grid, 8);
  const bool compares = area == TE_AREA_C && stage->number == page->view->number;
  te_paint_grid(page, area, box, grid, area == TE_AREA_C ? &stage->outputs : &stage->inputs,
                compares ? &stage->inputs : NULL);
  return box;
}

/* Marks the row of A and the column of B that meet in the explained element. */
static void paint_feeds(te_page *page, te_box a, te_box b, te_box c) {
  const te_explanation *explanation = &page->view->explanation;
  const te_operands *operands = &explanation->operands;
  const int64_t row = (int64_t)explanation->row, column = (int64_t)explanation->column;
  const te_cells all_a = cells_of(&operands->a), all_b = cells_of(&operands->b);
  const te_box from_a = te_box_of_cells(a, all_a, (te_cells){row, 0, 1, all_a.columns});
  const te_box from_b = te_box_of_cells(b, all_b, (te_cells){0, column, all_b.rows, 1});
  const te_box to = te_box_of_cells(c, cells_of(&operands->data), (te_cells){row, column, 1, 1});
  const double x = to.x + to.width / 2, y = to.y + to.height / 2;
  te_line(&page->canvas, from_a.x + from_a.width, y, to.x, y, 4, TE_BACKGROUND);
  te_line(&page->canvas, from_a.x + from_a.width, y, to.x, y, 2, TE_A_COLOUR);
  te_line(&page->canvas, x, c.y, x, to.y, 4, TE_BACKGROUND);
  te_line(&page->canvas, x, c.y - 2, x, to.y, 2, TE_B_COLOUR);
  ring(&page->canvas, from_a, TE_A_COLOUR);
  ring(&page->canvas, from_b, TE_B_COLOUR);
  ring(&page->canvas, to, TE_INK);
}

void te_paint_stage(te_page *page) {
  const te_view *view = page->view;
  const te_stage *stage = &view->stage;
  const te_operands *operands = &stage->operands;
  te_pen pen = te_paint_panel(page, TE_STAGE_BOX,
                              !stage->number || stage->number == view->number ? "Multiply"
                              : stage->number > view->number                  ? "Next multiply"
                                                                              : "Earlier multiply");
  pen.right = INSPECTOR_BOX.x + INSPECTOR_BOX.width;
  if (stage->number)
    te_write(&pen, TE_FONT_CODE, TE_MUTED, "#%" PRIu64 " %s", stage->number,
             te_timeline_info(view->timeline, stage->number)->mnemonic);
  te_paint_inspector(page, INSPECTOR_BOX);
  if (!operands->a.rows || !operands->b.rows || !operands->data.rows) {
    pen = (te_pen){&page->canvas, A_BOX.x, A_BOX.y, C_BOX.x + C_BOX.width};
    te_write(&pen, TE_FONT_BODY, TE_FAINT, "%s",
             stage->number ? "Its operands have no valid shape here."
                           : "No multiply is near this instruction.");
    return;
  }
  const te_box a = paint_operand(page, TE_AREA_A, A_BOX, &operands->a);
  const te_box b = paint_operand(page, TE_AREA_B, B_BOX, &operands->b);
  const te_box c = paint_operand(page, TE_AREA_C, C_BOX, &operands->data);
  if (view->explained) {
    paint_feeds(page, a, b, c);
    return;
  }
  ring_focus(page, TE_AREA_A, a, &operands->a);
  ring_focus(page, TE_AREA_B, b, &operands->b);
  ring_focus(page, TE_AREA_C, c, &operands->data);
}
