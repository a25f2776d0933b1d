/* What the panels of the page share: colours, places and heat maps. */
#ifndef TE_VIEW_PAINT_H
#define TE_VIEW_PAINT_H

#include "view/draw.h"

enum {
  TE_BACKGROUND = 0x0A0D14,
  TE_PANEL = 0x131824,
  TE_WELL = 0x0D111A,
  TE_RULE = 0x273044,
  TE_FAINT = 0x5D6982,
  TE_MUTED = 0x93A0B8,
  TE_INK = 0xEAF0FA,
  TE_ACCENT = 0xFFD35C,
  TE_A_COLOUR = 0x5EE6A8,
  TE_B_COLOUR = 0xB79CFF,
  TE_NAN_COLOUR = 0xFF2E93,
  TE_INFINITY_COLOUR = 0xFFFFFF,
  TE_ALARM = 0xFF5C5C,
  TE_WARNING = 0xFFA23E
};

static const te_box TE_LIST_BOX = {24, 96, 352, 652}, TE_CARDS_BOX = {388, 96, 1188, 172},
                    TE_STAGE_BOX = {388, 280, 720, 468}, TE_MEMORY_BOX = {1120, 280, 456, 468},
                    TE_BANNER_BOX = {24, 760, 1552, 48}, TE_SCRUBBER_BOX = {24, 828, 1552, 30};

te_colour te_action_colour(te_op_action action);
te_colour te_role_colour(char role);

/* A panel with its title, and a pen that stands after that. */
te_pen te_paint_panel(te_page *page, te_box box, const char *title);

/* The magnitude that gets the brightest colour. It sorts the values. A few wild ones do not count. */
double te_heat_scale(double *values, uint64_t count);

/* `share` goes from -1 to 1. */
te_colour te_heat_colour(double share);

/* `presence` below 1 fades it into the panel. */
void te_paint_value(te_canvas *canvas, te_box cell, double value, double scale, double presence);

/* A grid of `state`. With `old`, what is the same there is faded, and the result is the number of changes. */
uint64_t te_paint_grid(te_page *page, te_area area, te_box box, const te_grid *grid, const te_state *state,
                       const te_state *old);

/* A part of a heat map of `all` cells that fills `box`. */
te_box te_box_of_cells(te_box box, te_cells all, te_cells part);

/* What printing functions write, as a string. */
typedef struct te_text {
  FILE *stream;
  char string[TE_CAPTION_SIZE];
} te_text;

FILE *te_text_start(te_text *text);
const char *te_text_end(te_text *text);

/* "gemm.c:41", with no directory: of a site, and of an instruction. */
const char *te_short_site(const te_scene *scene, te_site site, te_text *text);
const char *te_site_text(const te_view *view, uint64_t number, te_text *text);

void te_paint_cards(te_page *page);
void te_paint_stage(te_page *page);
void te_paint_inspector(te_page *page, te_box box);
void te_paint_memory(te_page *page);

#endif
