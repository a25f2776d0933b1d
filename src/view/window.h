/* The visualizer's window. */
#ifndef TE_VIEW_WINDOW_H
#define TE_VIEW_WINDOW_H

#include "view/draw.h"

typedef struct te_look {
  int32_t width, height; /* in pixels; 0 takes what suits the screen */
  const char *font;      /* or NULL */
} te_look;

/* Shows the view until the user closes it. */
bool te_show_window(te_view *view, const te_look *look, te_error *error);

#endif
