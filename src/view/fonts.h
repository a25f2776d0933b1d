/* Finds the system's fonts. */
#ifndef TE_VIEW_FONTS_H
#define TE_VIEW_FONTS_H

#include "view/canvas.h"

bool te_open_fonts(te_canvas *canvas, const char *file, te_error *error);

#endif
