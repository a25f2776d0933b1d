/* Spilled tiles in the report, by site. */
#ifndef TE_REPORT_SPILLS_H
#define TE_REPORT_SPILLS_H

#include "report/summary.h"

/* Prints nothing if there were none. */
void te_print_spills(FILE *out, const te_scene *scene, const te_spills *spills);

json_t *te_spills_json(const te_scene *scene, const te_spills *spills);

#endif
