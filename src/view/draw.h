/* Draws a view, and tells what lies under the pointer. */
#ifndef TE_VIEW_DRAW_H
#define TE_VIEW_DRAW_H

#include "view/canvas.h"
#include "view/model.h"

/* A heat map, where it was drawn. */
typedef struct te_region {
  te_box box;
  te_area area;
  te_grid grid;
  te_cells cells;
} te_region;

typedef struct te_page {
  te_canvas canvas;
  te_view *view;
  bool interactive; /* the keys are shown */
  uint32_t region_count;
  te_region regions[TE_CARDS + 4];
} te_page;

void te_draw(te_page *page);

/* These take a point on the page as it was last drawn. */
te_spot te_spot_at(const te_page *page, double x, double y);
bool te_on_scrubber(double x, double y);
uint64_t te_scrubber_number(const te_page *page, double x);
uint64_t te_listed_number(const te_page *page, double x, double y); /* 0 if none is there */

enum { TE_CAPTION_SIZE = 512 };

/* "tmm0[3,5] = 1.5", or nothing if there is no focus. */
void te_focus_caption(const te_view *view, char out[TE_CAPTION_SIZE]);

#endif
