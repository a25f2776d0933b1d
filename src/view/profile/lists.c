/* The profile page's two lists: the costliest lines, and the best advice. */
#include "report/amx_figures.h"
#include "view/profile/panels.h"

enum { LINES_SHOWN = 8, LINE_HEIGHT = 23, BAR_WIDTH = 250, ADVICE_SHOWN = 3, ADVICE_HEIGHT = 40 };

static const char *place_of(const te_timed_trace *timed, const te_profile_entry *line, te_text *text) {
  if (line->sums.site == TE_OTHER_SITES) return line->location.function;
  return te_short_site(&timed->summary.results->scene, line->sums.site, text);
}

static void paint_bar(te_page *page, te_box bar, const te_profile_entry *line, uint64_t most_cycles) {
  for (uint32_t what = 0; what < TE_SPENT_COUNT; what++) {
    const double width = bar.width * te_ratio(te_cycles_of(line->sums.costs.spent[what]), most_cycles);
    te_fill(&page->canvas, (te_box){bar.x, bar.y, width, bar.height}, te_spent_colour((te_spent)what));
    bar.x += width;
  }
}

static bool is_current(const te_view *view, te_location line) {
  if (!view->number) return false;
  const te_location now = te_scene_locate(&view->timeline->replay.results.scene,
                                          te_timeline_instruction(view->timeline, view->number)->site);
  return now.line == line.line && strcmp(now.file, line.file) == 0;
}

void te_paint_costly_lines(te_page *page) {
  te_view *view = page->view;
  const te_profile_tables *tables = &view->timed->tables;
  const te_box box = TE_LINES_BOX;
  te_pen pen = te_paint_panel(page, box, "Lines");
  te_write(&pen, TE_FONT_BODY, TE_MUTED, "%s %scycles in all", TE_GROUPED(tables->total.cycles),
           view->is_xe ? "issue " : "");
  for (uint32_t i = 0; i < tables->lines.count && i < LINES_SHOWN; i++) {
    const te_profile_entry *line = &tables->lines.items[i];
    const te_box row = {box.x + 6, box.y + 42 + i * LINE_HEIGHT, box.width - 12, LINE_HEIGHT};
    char source[TE_SOURCE_LINE_SIZE];
    te_text place;
    if (is_current(view, line->location)) te_fill_rounded(&page->canvas, row, 6, TE_RULE);
    pen = (te_pen){&page->canvas, row.x + 10, row.y + row.height / 2, row.x + 62};
    te_write_right(&pen, TE_FONT_CODE, TE_INK, "%.1f%%", 100 * te_ratio(line->cycles, tables->total.cycles));
    paint_bar(page, (te_box){row.x + 72, row.y + 5, BAR_WIDTH, row.height - 10}, line,
              tables->lines.items->cycles);
    pen = (te_pen){&page->canvas, row.x + 84 + BAR_WIDTH, pen.y, row.x + row.width - 10};
    te_write(&pen, TE_FONT_BODY, TE_ACCENT, "%s   ", place_of(view->timed, line, &place));
    if (te_source_line(&view->source, line->location.file, line->location.line, source))
      te_write(&pen, TE_FONT_CODE, TE_MUTED, "%s", source + strspn(source, " "));
  }
}

void te_paint_advice(te_page *page) {
  const te_timed_trace *timed = page->view->timed;
  const te_profile_tables *tables = &timed->tables;
  const te_box box = TE_ADVICE_BOX;
  te_pen pen = te_paint_panel(page, box, "Advice");
  if (!tables->advice.count) te_write(&pen, TE_FONT_BODY, TE_FAINT, "none");
  if (tables->advice.count > ADVICE_SHOWN)
    te_write(&pen, TE_FONT_BODY, TE_FAINT, "the best of %s", TE_GROUPED(tables->advice.count));
  for (uint32_t i = 0; i < tables->advice.count && i < ADVICE_SHOWN; i++) {
    const te_advice *advice = &tables->advice.items[i];
    te_text text;
    pen = (te_pen){&page->canvas, box.x + 16, box.y + 46 + i * ADVICE_HEIGHT, box.x + box.width - 16};
    te_write(&pen, TE_FONT_BODY, TE_ACCENT, "%s   ", place_of(timed, advice->line, &text));
    te_write(&pen, TE_FONT_BODY, TE_INK, "%s", te_advice_names[advice->code]);
    if (advice->cycles)
      te_write(&pen, TE_FONT_BODY, TE_MUTED, ", worth about %s cycles", TE_GROUPED(advice->cycles));
    pen.x = box.x + 16;
    pen.y += 18;
    te_print_advice_message(te_text_start(&text), tables, advice);
    te_write(&pen, TE_FONT_SMALL, TE_MUTED, "%s", te_text_end(&text));
  }
}
