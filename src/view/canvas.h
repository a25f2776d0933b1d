/* A picture in memory to draw on. Coordinates are those of a 1600 x 900 page, whatever its size in pixels. */
#ifndef TE_VIEW_CANVAS_H
#define TE_VIEW_CANVAS_H

#include "base/error.h"
#include <SDL.h>
#include <SDL_ttf.h>

enum { TE_PAGE_WIDTH = 1600, TE_PAGE_HEIGHT = 900 };

typedef uint32_t te_colour; /* 0xRRGGBB */

typedef struct te_box {
  double x, y, width, height;
} te_box;

typedef enum te_font {
  TE_FONT_SMALL,
  TE_FONT_BODY,
  TE_FONT_STRONG,
  TE_FONT_TITLE,
  TE_FONT_CODE,
  TE_FONT_CODE_LARGE,
  TE_FONT_COUNT
} te_font;

typedef struct te_canvas {
  SDL_Surface *surface;
  double scale, left, top; /* from the page to pixels */
  TTF_Font *fonts[TE_FONT_COUNT];
} te_canvas;

/* `font` is a file to use for all text, or NULL to find the system's. Close it on failure too. */
bool te_canvas_open(te_canvas *canvas, int32_t width, int32_t height, const char *font, te_error *error);
void te_canvas_close(te_canvas *canvas);
bool te_canvas_save(const te_canvas *canvas, const char *path, te_error *error);

static inline bool te_box_holds(te_box box, double x, double y) {
  return x >= box.x && x < box.x + box.width && y >= box.y && y < box.y + box.height;
}

static inline te_box te_box_inset(te_box box, double by) {
  return (te_box){box.x + by, box.y + by, box.width - 2 * by, box.height - 2 * by};
}

/* `share` of the way from one colour to another. */
te_colour te_mix(te_colour from, te_colour to, double share);

void te_clear(te_canvas *canvas, te_colour colour);

/* These three snap to whole pixels. A cell leaves a gap to its neighbours, if it is large enough. */
void te_fill(te_canvas *canvas, te_box box, te_colour colour);
void te_fill_cell(te_canvas *canvas, te_box box, te_colour colour);
void te_hatch(te_canvas *canvas, te_box box, te_colour colour);

/* These three have smooth edges. */
void te_fill_rounded(te_canvas *canvas, te_box box, double radius, te_colour colour);
void te_outline(te_canvas *canvas, te_box box, double radius, double thickness, te_colour colour);
void te_line(te_canvas *canvas, double x0, double y0, double x1, double y1, double thickness,
             te_colour colour);

/* Where the next text goes: its left end, the middle of its height, and the edge that cuts it short. */
typedef struct te_pen {
  te_canvas *canvas;
  double x, y, right;
} te_pen;

/* The first moves the pen on. The second ends at `right`, and moves that in. */
__attribute__((format(printf, 4, 5))) void te_write(te_pen *pen, te_font font, te_colour colour,
                                                    const char *format, ...);
__attribute__((format(printf, 4, 5))) void te_write_right(te_pen *pen, te_font font, te_colour colour,
                                                          const char *format, ...);

bool te_text_fits(const te_pen *pen, te_font font, const char *text);

/* Writes the words that fit, and returns the rest. */
const char *te_write_words(te_pen *pen, te_font font, te_colour colour, const char *text);

#endif
