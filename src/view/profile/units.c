/* The timeline of the units: what each does round the current instruction, why the multiplier stalls, and the
 * same over the thread's whole run. */
#include "view/profile/panels.h"
#include <inttypes.h>
#include <math.h>

enum { LABEL_WIDTH = 112, LANE_HEIGHT = 30, LANE_STEP = 38, PLOT_WIDTH = 4 * TE_TIME_BINS };

te_colour te_spent_colour(te_spent what) {
  static const te_colour COLOURS[TE_SPENT_COUNT] = {
      [TE_SPENT_L1] = 0x3DD6B0,     [TE_SPENT_L2] = 0x3FA9F5,       [TE_SPENT_L3] = 0xB79CFF,
      [TE_SPENT_MEMORY] = 0xFF6B8A, [TE_SPENT_MULTIPLY] = 0xF5A83F, [TE_SPENT_LATENCY] = 0x46516A,
      [TE_SPENT_CONFIG] = 0xC9D3E6, [TE_SPENT_MESSAGE] = 0x3FA9F5,  [TE_SPENT_BANKS] = 0xFF6B8A,
      [TE_SPENT_ALU] = 0xB79CFF};
  return COLOURS[what];
}

/* An empty lane with its label. */
static te_box paint_lane(te_page *page, double top, double height, const char *label) {
  const te_box lane = {TE_UNITS_BOX.x + 16 + LABEL_WIDTH, TE_UNITS_BOX.y + top, PLOT_WIDTH, height};
  te_pen pen = {&page->canvas, TE_UNITS_BOX.x + 16, lane.y + height / 2, lane.x};
  te_write(&pen, TE_FONT_BODY, TE_MUTED, "%s", label);
  te_fill(&page->canvas, lane, TE_WELL);
  return lane;
}

/* It has no width if the part lies outside. */
static te_box box_of(te_box lane, te_interval all, te_interval part) {
  const double scale = lane.width / (double)(all.end - all.start);
  const double from = fmax(((double)part.start - (double)all.start) * scale, 0);
  const double to = fmin(((double)part.end - (double)all.start) * scale, lane.width);
  return (te_box){lane.x + from, lane.y, fmax(to - from, 0), lane.height};
}

static void paint_instruction(te_page *page, te_box box, uint64_t number) {
  const te_view *view = page->view;
  const te_op_info *info = te_timeline_info(view->timeline, number);
  const te_colour colour = te_spent_colour(view->timed->schedules[number].unit);
  te_fill(&page->canvas, (te_box){box.x, box.y, fmax(box.width - 1, 1), box.height},
          te_mix(TE_PANEL, colour, number <= view->number ? 1 : 0.6));
  te_pen pen = {&page->canvas, box.x + 4, box.y + box.height / 2, box.x + box.width - 3};
  const char *brief = info->action == TE_ACTION_STORE ? "st" : info->action == TE_ACTION_LOAD ? "ld" : "";
  const char *label = te_text_fits(&pen, TE_FONT_SMALL, info->mnemonic) ? info->mnemonic : brief;
  if (*label && te_text_fits(&pen, TE_FONT_SMALL, label))
    te_write(&pen, TE_FONT_SMALL, TE_BACKGROUND, "%s", label);
}

static void paint_instructions(te_page *page, te_box transfers, te_box multiplies) {
  const te_view *view = page->view;
  const te_timed_trace *timed = view->timed;
  te_box current = {0};
  for (uint64_t number = timed->first; number <= timed->last; number++) {
    const te_schedule *own = &timed->schedules[number];
    const te_box box =
        box_of(own->unit == TE_SPENT_MULTIPLY ? multiplies : transfers, timed->near, own->interval);
    if (!te_takes_unit(timed, number) || box.width == 0) continue;
    paint_instruction(page, box, number);
    if (number == view->number) current = box;
  }
  if (current.width > 0) te_outline(&page->canvas, te_box_inset(current, -3), 4, 2, TE_INK);
}

/* Transfers cover the latency, and multiplies then cover both. */
static void paint_stalls(te_page *page, te_box lane) {
  const te_timed_trace *timed = page->view->timed;
  te_fill(&page->canvas, lane, te_spent_colour(TE_SPENT_LATENCY));
  for (uint32_t multiplies = 0; multiplies < 2; multiplies++)
    for (uint64_t number = timed->first; number <= timed->last; number++) {
      const te_schedule *own = &timed->schedules[number];
      if (te_takes_unit(timed, number) && (own->unit == TE_SPENT_MULTIPLY) == multiplies)
        te_fill(&page->canvas, box_of(lane, timed->near, own->interval),
                multiplies ? TE_WELL : te_spent_colour(own->unit));
    }
}

/* Each bin is a stack, with the multiplies at its foot. */
static void paint_bins(te_page *page, te_box lane, const te_time_bins *bins) {
  const double width = lane.width / TE_TIME_BINS;
  for (uint32_t bin = 0; bin < TE_TIME_BINS; bin++) {
    double foot = lane.y + lane.height;
    for (uint32_t i = 0; i < TE_SPENT_COUNT; i++) {
      const te_spent what = i == 0 ? TE_SPENT_MULTIPLY : (te_spent)(i - (i <= TE_SPENT_MULTIPLY));
      const double height = fmin(lane.height * fmax(bins->shares[bin][what], 0), foot - lane.y);
      foot -= height;
      te_fill(&page->canvas, (te_box){lane.x + bin * width, foot, width, height}, te_spent_colour(what));
    }
  }
}

/* In cycles, under a lane. */
static void paint_axis(te_page *page, te_box lane, te_interval all) {
  const double first = (double)all.start / TE_TICKS_PER_CYCLE, last = (double)all.end / TE_TICKS_PER_CYCLE;
  const double rough = fmax((last - first) / 9, 1), decade = pow(10, floor(log10(rough)));
  const uint64_t step = (uint64_t)(decade * (rough > 5 * decade   ? 10
                                             : rough > 2 * decade ? 5
                                             : rough > decade     ? 2
                                                                  : 1));
  for (uint64_t cycle = (uint64_t)ceil(first / (double)step) * step; (double)cycle <= last; cycle += step) {
    const double x = lane.x + lane.width * ((double)cycle - first) / (last - first);
    te_pen pen = {&page->canvas, x + 4, lane.y + lane.height + 12, lane.x + lane.width};
    te_fill(&page->canvas, (te_box){x, lane.y + lane.height, 1, 16}, TE_FAINT);
    if (te_text_fits(&pen, TE_FONT_SMALL, TE_GROUPED(cycle)))
      te_write(&pen, TE_FONT_SMALL, TE_MUTED, "%s", TE_GROUPED(cycle));
  }
}

static void paint_title(te_page *page) {
  const te_target *target = page->view->timed->tables.target;
  te_pen pen = te_paint_panel(page, TE_UNITS_BOX, "Units");
  te_write(&pen, TE_FONT_SMALL, TE_MUTED, "%s",
           target->xe ? "in cycles of one thread alone; not validated"
                      : "in cycles; ordinary instructions are not timed");
  for (uint32_t what = TE_SPENT_COUNT; what-- > 0;) {
    if (what == TE_SPENT_ALU || (what != TE_SPENT_LATENCY && !te_can_spend(target, what))) continue;
    te_write_right(&pen, TE_FONT_SMALL, TE_MUTED, "%s", te_spent_names[what].words);
    te_fill_rounded(&page->canvas, (te_box){pen.right - 15, pen.y - 5, 10, 10}, 2,
                    te_spent_colour((te_spent)what));
    pen.right -= 30;
  }
}

void te_paint_units(te_page *page) {
  const te_timed_trace *timed = page->view->timed;
  paint_title(page);
  const te_box transfers = paint_lane(page, 46, LANE_HEIGHT, "transfers");
  const te_box multiplies = paint_lane(page, 46 + LANE_STEP, LANE_HEIGHT, "multiplier");
  const te_box stalls = paint_lane(page, 46 + 2 * LANE_STEP, LANE_HEIGHT, "its stalls");
  const te_box whole = paint_lane(page, 192, 70, "whole thread");
  if (!timed->first) return;
  paint_instructions(page, transfers, multiplies);
  paint_stalls(page, stalls);
  paint_axis(page, stalls, timed->near);
  paint_bins(page, whole, &timed->whole);
  paint_axis(page, whole, timed->whole.all);
  te_outline(&page->canvas, te_box_inset(box_of(whole, timed->whole.all, timed->near), -3), 3, 2, TE_INK);
}
