/* The frame of the page: its heading, the instruction list, the messages and the timeline. */
#include "text/print.h"
#include "view/profile/panels.h"
#include <inttypes.h>
#include <math.h>

enum { LISTED = 25, ROW_HEIGHT = 24, LIST_TOP = 42 };

static te_colour mark_colour(uint32_t marks) {
  if (marks & (TE_MARK_FAULT | TE_MARK_FAILURE)) return TE_ALARM;
  return marks & TE_MARK_NAN ? TE_NAN_COLOUR : TE_WARNING;
}

static void write_op(te_pen *pen, const te_view *view, uint64_t number, te_font font, te_colour operands) {
  const te_op op = te_timeline_op(view->timeline, number);
  te_text text;
  te_print_op(te_text_start(&text), &op, &view->timeline->replay.guest);
  const char *string = te_text_end(&text);
  /* The memory panel shows a block's surface, which would crowd out its coordinates here. */
  char *surface = strstr(text.string, " width=");
  if (surface && strchr(surface, ','))
    memmove(surface, strchr(surface, ','), strlen(strchr(surface, ',')) + 1);
  const size_t length = strcspn(string, " ");
  te_write(pen, font, te_mix(te_action_colour(te_ops[op.opcode].action), TE_INK, 0.15), "%.*s ", (int)length,
           string);
  te_write(pen, font, operands, "%s", string + length + strspn(string + length, " "));
}

static void paint_name(te_page *page) {
  const te_timeline *timeline = page->view->timeline;
  static const double LOGO[9] = {0.9, -0.45, 0.55, -0.8, 0.35, 1, 0.6, -1, -0.55};
  for (int32_t row = 0; row < 3; row++)
    for (int32_t column = 0; column < 3; column++)
      te_fill_rounded(&page->canvas, (te_box){24 + column * 16, 24 + row * 16, 14, 14}, 3,
                      te_heat_colour(LOGO[row * 3 + column]));
  te_pen pen = {&page->canvas, 84, 36, TE_LIST_BOX.x + TE_LIST_BOX.width};
  te_write(&pen, TE_FONT_TITLE, TE_INK, "tileemu");
  const char *slash = strrchr(timeline->trace.name, '/');
  pen.x = 85;
  pen.y = 63;
  te_write(&pen, TE_FONT_BODY, TE_MUTED, "%s · %s", slash ? slash + 1 : timeline->trace.name,
           timeline->idle.target->title);
}

static void paint_heading(te_page *page) {
  te_view *view = page->view;
  const double right = TE_CARDS_BOX.x + TE_CARDS_BOX.width;
  te_pen pen = {&page->canvas, TE_CARDS_BOX.x, 36, right};
  te_write_right(&pen, TE_FONT_TITLE, TE_FAINT, " / %" PRIu64, view->count);
  te_write_right(&pen, TE_FONT_TITLE, TE_INK, "  %" PRIu64, view->number);
  if (!view->number) {
    te_write(&pen, TE_FONT_CODE_LARGE, TE_MUTED, "before the first instruction");
    return;
  }
  write_op(&pen, view, view->number, TE_FONT_CODE_LARGE, TE_INK);
  pen = (te_pen){&page->canvas, TE_CARDS_BOX.x, 65, right};
  if (view->timeline->threads.count > 1)
    te_write_right(&pen, TE_FONT_BODY, TE_MUTED, "  thread %" PRIu32, view->thread);
  te_text site;
  te_write(&pen, TE_FONT_BODY, TE_ACCENT, "%s   ", te_site_text(view, view->number, &site));
  const te_location location = te_sites_find(&view->timeline->replay.results.sites,
                                             te_timeline_instruction(view->timeline, view->number)->site);
  char line[TE_SOURCE_LINE_SIZE];
  if (te_source_line(&view->source, location.file, location.line, line))
    te_write(&pen, TE_FONT_CODE, TE_MUTED, "%s", line + strspn(line, " "));
}

static uint64_t first_listed(const te_view *view) {
  const uint64_t last_start = view->count > LISTED ? view->count - LISTED + 1 : 1;
  const uint64_t centred = view->number > LISTED / 2 ? view->number - LISTED / 2 : 1;
  return centred < last_start ? centred : last_start;
}

static void paint_list(te_page *page) {
  const te_view *view = page->view;
  te_paint_panel(page, TE_LIST_BOX, "Instructions");
  const uint64_t first = first_listed(view);
  const double number_width = 8.0 * snprintf(NULL, 0, "%" PRIu64, first + LISTED);
  for (uint64_t number = first; number < first + LISTED && number <= view->count; number++) {
    const te_instruction *instruction = te_timeline_instruction(view->timeline, number);
    const te_box row = {TE_LIST_BOX.x + 6, TE_LIST_BOX.y + LIST_TOP + (double)(number - first) * ROW_HEIGHT,
                        TE_LIST_BOX.width - 12, ROW_HEIGHT};
    const bool is_current = number == view->number;
    if (is_current) te_fill_rounded(&page->canvas, row, 6, TE_RULE);
    if (instruction->marks)
      te_fill_rounded(&page->canvas, (te_box){row.x + 4, row.y + 8, 8, 8}, 4,
                      mark_colour(instruction->marks));
    te_pen pen = {&page->canvas, row.x + 14, row.y + ROW_HEIGHT / 2.0, row.x + 15 + number_width};
    te_write_right(&pen, TE_FONT_CODE, is_current ? TE_INK : TE_FAINT, "%" PRIu64, number);
    pen = (te_pen){&page->canvas, row.x + 23 + number_width, pen.y, row.x + row.width - 4};
    if (instruction->thread != view->thread)
      te_write_right(&pen, TE_FONT_SMALL, TE_FAINT, " t%" PRIu32, instruction->thread);
    write_op(&pen, view, number, TE_FONT_CODE,
             is_current              ? TE_INK
             : number < view->number ? TE_MUTED
                                     : TE_FAINT);
  }
}

/* Leaves out the directory that a message starts with, and joins its lines. */
static const char *one_line(char *text) {
  char *to = text;
  for (const char *from = text; *from; from++) {
    if (*from == '/' && !memchr(text, ' ', (size_t)(to - text)))
      to = text;
    else if (to == text || to[-1] != ' ' || (*from != ' ' && *from != '\n'))
      *to++ = (char)(*from == '\n' ? ' ' : *from);
  }
  *to = 0;
  return text;
}

/* What the current instruction, and the expectations after it, gave cause to say: the gravest first. */
static bool paint_remarks(te_page *page) {
  te_timeline *timeline = page->view->timeline;
  const uint64_t first = te_timeline_first_remark(timeline, te_after(page->view->number));
  const uint64_t end = te_timeline_first_remark(timeline, te_after(page->view->number + 1));
  if (first == end) return false;
  const te_remark *gravest = &timeline->remarks.items[first];
  for (uint64_t i = first; i < end; i++)
    if (__builtin_ctz(timeline->remarks.items[i].marks) < __builtin_ctz(gravest->marks))
      gravest = &timeline->remarks.items[i];
  const te_colour colour = mark_colour(gravest->marks);
  te_fill_rounded(&page->canvas, TE_BANNER_BOX, 10, te_mix(TE_BACKGROUND, colour, 0.14));
  te_fill_rounded(&page->canvas, (te_box){TE_BANNER_BOX.x + 10, TE_BANNER_BOX.y + 9, 4, 30}, 2, colour);
  te_text text;
  te_timeline_print_remark(timeline, te_text_start(&text), gravest);
  te_text_end(&text);
  const char *rest = one_line(text.string);
  const te_pen start = {&page->canvas, TE_BANNER_BOX.x + 26, TE_BANNER_BOX.y + 14,
                        TE_BANNER_BOX.x + TE_BANNER_BOX.width - 16};
  te_pen pen = start;
  if (te_text_fits(&pen, TE_FONT_BODY, rest)) pen.y += 10;
  rest = te_write_words(&pen, TE_FONT_BODY, TE_INK, rest);
  pen = start;
  pen.y += 20;
  te_write(&pen, TE_FONT_BODY, TE_INK, "%s", rest);
  return true;
}

static void paint_swatch(te_pen *pen, te_colour colour, const char *label) {
  te_fill_rounded(pen->canvas, (te_box){pen->x, pen->y - 5, 10, 10}, 2, colour);
  pen->x += 15;
  te_write(pen, TE_FONT_SMALL, TE_MUTED, "%s", label);
  pen->x += 14;
}

static void paint_heat_legend(te_pen *pen) {
  pen->x += 22;
  te_write(pen, TE_FONT_SMALL, TE_MUTED, "− ");
  for (int32_t step = -24; step <= 24; step++, pen->x += 2)
    te_fill(pen->canvas, (te_box){pen->x, pen->y - 5, 2, 10}, te_heat_colour(step / 24.0));
  te_write(pen, TE_FONT_SMALL, TE_MUTED, " +    ");
  paint_swatch(pen, TE_NAN_COLOUR, "NaN");
  paint_swatch(pen, TE_INFINITY_COLOUR, "infinity");
}

static void paint_legend(te_page *page) {
  te_pen pen = {&page->canvas, TE_SCRUBBER_BOX.x, 880, TE_SCRUBBER_BOX.x + TE_SCRUBBER_BOX.width};
  paint_swatch(&pen, te_action_colour(TE_ACTION_LOAD), "load");
  paint_swatch(&pen, te_action_colour(TE_ACTION_MULTIPLY), "multiply");
  paint_swatch(&pen, te_action_colour(TE_ACTION_STORE), "store");
  if (!page->view->shows_profile) paint_heat_legend(&pen);
  if (page->interactive)
    te_write_right(&pen, TE_FONT_SMALL, TE_FAINT,
                   "← → step    PgUp PgDn leap    Space play    M multiply    N problem    T thread    "
                   "Shift backward    B other factor    P profile    S save    Q quit");
}

static double scrubber_x(const te_view *view, double number) {
  return TE_SCRUBBER_BOX.x + TE_SCRUBBER_BOX.width * number / (double)view->count;
}

static void paint_bucket(te_page *page, const te_bucket *bucket, te_box box, bool is_past) {
  uint64_t total = 0;
  for (uint32_t action = 0; action < TE_ACTION_COUNT; action++) total += bucket->actions[action];
  if (page->view->timeline->threads.count > 1) {
    static const te_colour THREADS[] = {0x8592AD, 0xB79CFF, 0x5EE6A8, 0xFF8FA3, 0x6FD3FF, 0xE6DB74};
    te_fill(&page->canvas, (te_box){box.x, box.y + box.height + 3, box.width, 3},
            THREADS[bucket->thread % 6]);
  }
  if (bucket->marks)
    te_fill_rounded(&page->canvas, (te_box){box.x + box.width / 2 - 4, box.y - 13, 8, 8}, 4,
                    mark_colour(bucket->marks));
  if (page->view->bucket_count < TE_OVERVIEW_BUCKETS) box.width -= box.width > 12 ? 2 : 1;
  for (uint32_t action = TE_ACTION_COUNT; action-- > 0;) {
    const double height = TE_SCRUBBER_BOX.height * bucket->actions[action] / (double)total;
    te_fill(&page->canvas, (te_box){box.x, box.y, box.width, height},
            te_mix(TE_BACKGROUND, te_action_colour((te_op_action)action), is_past ? 0.9 : 0.35));
    box.y += height;
  }
}

static void paint_scrubber(te_page *page) {
  const te_view *view = page->view;
  if (!view->count) return;
  const double width = TE_SCRUBBER_BOX.width / view->bucket_count,
               now = scrubber_x(view, (double)view->number);
  for (uint32_t i = 0; i < view->bucket_count; i++) {
    const te_box box = {TE_SCRUBBER_BOX.x + i * width, TE_SCRUBBER_BOX.y, width, TE_SCRUBBER_BOX.height};
    paint_bucket(page, &view->buckets[i], box, box.x + width / 2 < now);
  }
  const te_box handle = {now - 3.5, TE_SCRUBBER_BOX.y - 5, 5, TE_SCRUBBER_BOX.height + 10};
  te_fill_rounded(&page->canvas, te_box_inset(handle, -2), 4, TE_BACKGROUND);
  te_fill_rounded(&page->canvas, handle, 2.5, TE_INK);
}

static void paint_all_clear(te_page *page) {
  const te_timeline *timeline = page->view->timeline;
  te_fill_rounded(&page->canvas, TE_BANNER_BOX, 10, TE_WELL);
  te_pen pen = {&page->canvas, TE_BANNER_BOX.x + 16, TE_BANNER_BOX.y + 24,
                TE_BANNER_BOX.x + TE_BANNER_BOX.width - 16};
  if (timeline->cut_short || timeline->broken)
    te_write(&pen, TE_FONT_BODY, TE_ALARM, "The trace ends early. %s", timeline->error.message);
  else if (timeline->remarks.count)
    te_write(&pen, TE_FONT_BODY, TE_FAINT,
             "Dots on the timeline mark faults, findings, NaNs and failed expectations.");
  else
    te_write(&pen, TE_FONT_BODY, TE_FAINT, "No faults, findings, NaNs or failed expectations in this trace.");
}

void te_draw(te_page *page) {
  page->region_count = 0;
  te_clear(&page->canvas, TE_BACKGROUND);
  paint_name(page);
  paint_heading(page);
  if (page->view->shows_profile) {
    te_paint_units(page);
    te_paint_roofline(page);
    te_paint_costly_lines(page);
    te_paint_advice(page);
  } else {
    paint_list(page);
    te_paint_cards(page);
    te_paint_stage(page);
    te_paint_memory(page);
    if (!paint_remarks(page)) paint_all_clear(page);
  }
  paint_scrubber(page);
  paint_legend(page);
}

te_spot te_spot_at(const te_page *page, double x, double y) {
  for (const te_region *region = page->regions; region < page->regions + page->region_count; region++) {
    if (!te_box_holds(region->box, x, y)) continue;
    const te_cells *cells = &region->cells;
    const int64_t down = (int64_t)((y - region->box.y) / region->box.height * (double)cells->rows);
    const int64_t across = (int64_t)((x - region->box.x) / region->box.width * (double)cells->columns);
    const int64_t row = cells->row + down, column = cells->column + across;
    if (down >= cells->rows || across >= cells->columns) break;
    if (region->area == TE_AREA_MEMORY) {
      const te_cell_kind kind = te_memory_cell(&page->view->memory, row, column);
      if (kind == TE_CELL_OUTSIDE || kind == TE_CELL_CLIPPED) break;
    }
    return (te_spot){region->area, region->grid, (uint64_t)row, (uint64_t)column};
  }
  return (te_spot){.area = TE_AREA_NONE};
}

bool te_on_scrubber(double x, double y) {
  return te_box_holds(te_box_inset(TE_SCRUBBER_BOX, -14), x, y);
}

uint64_t te_scrubber_number(const te_page *page, double x) {
  const double share = (x - TE_SCRUBBER_BOX.x) / TE_SCRUBBER_BOX.width;
  return (uint64_t)ceil(fmin(fmax(share, 0), 1) * (double)page->view->count);
}

uint64_t te_listed_number(const te_page *page, double x, double y) {
  const te_box rows = {TE_LIST_BOX.x, TE_LIST_BOX.y + LIST_TOP, TE_LIST_BOX.width, LISTED * ROW_HEIGHT};
  if (page->view->shows_profile || !te_box_holds(rows, x, y)) return 0;
  const uint64_t number = first_listed(page->view) + (uint64_t)((y - rows.y) / ROW_HEIGHT);
  return number <= page->view->count ? number : 0;
}
