/* A survey as text and as JSON. */
#ifndef TE_EXEC_SCAN_LISTING_H
#define TE_EXEC_SCAN_LISTING_H

#include "exec/scan/survey.h"
#include <jansson.h>
#include <stdio.h>

typedef struct te_listing {
  const char *path;
  const te_target *target;
  const te_survey *survey;
} te_listing;

/* Whether the file has code, all of it was read, and none of it would stop the program. */
bool te_listing_is_clean(const te_listing *listing);

void te_print_listing(FILE *out, const te_listing *listing);

/* NULL when out of memory. */
json_t *te_listing_json(const te_listing *listing);

#endif
