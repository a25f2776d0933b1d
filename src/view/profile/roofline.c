/* The roofline: the peak of the multiplier, the slope of each level of memory, and the kernel under each. */
#include "view/profile/panels.h"
#include <math.h>

/* Both axes are in powers of two: operations per byte across, and operations per cycle up. */
typedef struct plot {
  te_canvas *canvas;
  te_box box;
  double left, right, bottom, top;
} plot;

static double x_of(const plot *own, double across) {
  return own->box.x + own->box.width * (across - own->left) / (own->right - own->left);
}

static double y_of(const plot *own, double up) {
  return own->box.y + own->box.height * (own->top - up) / (own->top - own->bottom);
}

static plot plot_of(te_canvas *canvas, const te_roofline *roofline) {
  const te_box panel = TE_ROOFLINE_BOX;
  const double peak = log2(roofline->peak), reached = peak + log2(roofline->share_of_peak);
  plot own = {canvas,
              {panel.x + 64, panel.y + 70, panel.width - 84, panel.height - 120},
              INFINITY,
              -INFINITY,
              floor(fmin(reached - 1, peak - 4)),
              peak + 0.7};
  for (const te_roof *roof = roofline->roofs; roof < roofline->roofs + roofline->roof_count; roof++) {
    const double ridge = peak - log2(roof->bytes_per_cycle), intensity = log2(roof->operations_per_byte);
    own.left = fmin(own.left, floor(fmin(ridge - 2, intensity - 1)));
    own.right = fmax(own.right, ceil(fmax(ridge, intensity) + 1));
  }
  if (!roofline->roof_count) own.left = 0, own.right = 8;
  return own;
}

static void write_power(te_pen *pen, double exponent, bool on_the_right) {
  static const char *const suffixes[] = {"", "K", "M", "G", "T", "P", "E"};
  const int thousands = exponent < 12 ? 0 : (int)fmin(exponent / 10, 6);
  (on_the_right ? te_write_right : te_write)(pen, TE_FONT_SMALL, TE_MUTED, "%.4g%s",
                                             exp2(exponent - 10 * thousands), suffixes[thousands]);
}

static void paint_grid(const plot *own) {
  const te_box box = own->box;
  const int across_step = 1 + (int)(own->right - own->left) / 11,
            up_step = 1 + (int)(own->top - own->bottom) / 11;
  te_fill(own->canvas, box, TE_WELL);
  for (int across = (int)own->left; across < own->right; across += across_step) {
    te_pen pen = {own->canvas, x_of(own, across) - 3, box.y + box.height + 13, box.x + box.width + 16};
    te_fill(own->canvas, (te_box){x_of(own, across), box.y, 1, box.height}, te_mix(TE_WELL, TE_RULE, 0.6));
    write_power(&pen, across, false);
  }
  for (int up = (int)own->bottom; up < own->top; up += up_step) {
    te_pen pen = {own->canvas, box.x - 60, y_of(own, up), box.x - 8};
    te_fill(own->canvas, (te_box){box.x, y_of(own, up), box.width, 1}, te_mix(TE_WELL, TE_RULE, 0.6));
    write_power(&pen, up, true);
  }
  te_pen pen = {own->canvas, TE_ROOFLINE_BOX.x + 16, box.y - 14, box.x + box.width};
  te_write(&pen, TE_FONT_SMALL, TE_FAINT, "operations per cycle");
  pen.y = box.y + box.height + 34;
  te_write_right(&pen, TE_FONT_SMALL, TE_FAINT, "operations per byte that the level served");
}

static void paint_roof(const plot *own, const te_roofline *roofline, const te_roof *roof) {
  const te_spent level = (te_spent)(TE_SPENT_L1 + roof->level);
  const double peak = log2(roofline->peak), rate = log2(roof->bytes_per_cycle);
  const double from = fmax(own->left, own->bottom - rate);
  te_line(own->canvas, x_of(own, from), y_of(own, from + rate), x_of(own, peak - rate), y_of(own, peak), 2,
          te_spent_colour(level));
  te_pen pen = {own->canvas, own->box.x, y_of(own, peak) - 12, x_of(own, peak - rate) + 8};
  te_write_right(&pen, TE_FONT_SMALL, te_spent_colour(level), "%s",
                 level == TE_SPENT_MEMORY ? "mem" : te_spent_names[level].words);
}

/* A thin line rises from the kernel to the roof that this level sets for it. */
static void paint_kernel(const plot *own, const te_roofline *roofline, const te_roof *roof) {
  const te_colour colour = te_spent_colour((te_spent)(TE_SPENT_L1 + roof->level));
  const double x = x_of(own, log2(roof->operations_per_byte));
  const double y = y_of(own, log2(roofline->peak * roofline->share_of_peak));
  const double limit = fmin(roofline->peak, roof->operations_per_byte * roof->bytes_per_cycle);
  te_line(own->canvas, x, y, x, y_of(own, fmax(log2(limit), own->bottom)), 1, te_mix(TE_WELL, colour, 0.5));
  te_fill_rounded(own->canvas, (te_box){x - 8, y - 8, 16, 16}, 8, TE_WELL);
  te_fill_rounded(own->canvas, (te_box){x - 6, y - 6, 12, 12}, 6, colour);
}

void te_paint_roofline(te_page *page) {
  const te_profile_tables *tables = &page->view->timed->tables;
  const te_roofline roofline = te_roofline_of(tables->target, &tables->total);
  te_pen pen = te_paint_panel(page, TE_ROOFLINE_BOX, "Roofline");
  if (roofline.peak <= 0) {
    te_write(&pen, TE_FONT_BODY, TE_FAINT, "nothing was multiplied");
    return;
  }
  te_write(&pen, TE_FONT_BODY, TE_MUTED, "%.1f%% of peak%s%s, bound by %s", 100 * roofline.share_of_peak,
           tables->target->xe ? " on " : "", tables->target->xe ? tables->target->xe->product.title : "",
           te_spent_names[roofline.bound].words);
  const plot own = plot_of(&page->canvas, &roofline);
  const double peak = y_of(&own, log2(roofline.peak));
  const double first_ridge =
      roofline.roof_count ? log2(roofline.peak / roofline.roofs[0].bytes_per_cycle) : own.left;
  paint_grid(&own);
  for (uint32_t i = 0; i < roofline.roof_count; i++) paint_roof(&own, &roofline, &roofline.roofs[i]);
  te_line(&page->canvas, x_of(&own, first_ridge), peak, own.box.x + own.box.width, peak, 2,
          te_spent_colour(TE_SPENT_MULTIPLY));
  for (uint32_t i = 0; i < roofline.roof_count; i++) paint_kernel(&own, &roofline, &roofline.roofs[i]);
}
