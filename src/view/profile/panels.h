/* The panels of the profile page. */
#ifndef TE_VIEW_PROFILE_PANELS_H
#define TE_VIEW_PROFILE_PANELS_H

#include "view/paint.h"
#include "view/profile/model.h"

static const te_box TE_UNITS_BOX = {24, 96, 1552, 292}, TE_ROOFLINE_BOX = {24, 400, 560, 408},
                    TE_LINES_BOX = {596, 400, 980, 236}, TE_ADVICE_BOX = {596, 648, 980, 160};

te_colour te_spent_colour(te_spent what);

void te_paint_units(te_page *page);
void te_paint_roofline(te_page *page);
void te_paint_costly_lines(te_page *page);
void te_paint_advice(te_page *page);

#endif
