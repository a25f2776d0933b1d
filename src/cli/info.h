/* The two halves of `tileemu info`. A JSON function gives NULL when out of memory. */
#ifndef TE_CLI_INFO_H
#define TE_CLI_INFO_H

#include "core/target.h"
#include <jansson.h>

void te_print_xe_info(tileemu_target target, tileemu_rules rules);
json_t *te_xe_info_json(tileemu_target target, tileemu_rules rules);

/* Appends to an array, which becomes NULL if that fails. It takes the reference to `value`. */
static inline void te_info_append(json_t **array, json_t *value) {
  if (json_array_append_new(*array, value) == 0) return;
  json_decref(*array);
  *array = NULL;
}

#endif
