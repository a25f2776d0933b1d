/* The counts of a session, added up by function. */
#include "exec/parent/functions.h"
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static te_counter total_of(const te_session *session, uint32_t counter) {
  te_counter total = {0};
  for (uint32_t slot = 0; slot < te_at_most(session->slot_count, TE_SESSION_SLOTS); slot++) {
    total.instructions += session->slots[slot].counters[counter].instructions;
    total.macs += session->slots[slot].counters[counter].macs;
  }
  return total;
}

/* Finds a counter's function, or adds it. NULL when out of memory. */
static te_function_count *item_of(te_function_counts *counts, te_symbolizer *symbolizer, uint32_t counter,
                                  te_site site) {
  const char *module = counter ? te_symbolizer_module(symbolizer, site) : "";
  const te_code_place place = te_symbolizer_place(symbolizer, counter ? site : 0);
  const char *unnamed = counter == 0 ? "(others)" : site == 0 ? "(generated code)" : "(no symbol)";
  const char *name = *place.function ? place.function : unnamed;
  te_function_count *item = counts->items;
  bool has_namesake = false;
  for (; item < counts->items + counts->count; item++) {
    if (strcmp(item->name, name) != 0 || strcmp(item->module, module) != 0) continue;
    if (item->definition == place.definition) return item;
    item->has_namesake = has_namesake = true;
  }
  *item = (te_function_count){.name = strdup(name),
                              .module = module,
                              .definition = place.definition,
                              .first_site = site,
                              .has_namesake = has_namesake};
  if (!item->name) return NULL;
  counts->count++;
  return item;
}

/* Lambdas, overloads and static functions are told apart by the line of their first tile instruction. */
static bool add_place_to_name(te_function_count *item, te_symbolizer *symbolizer) {
  const te_location place = te_symbolizer_place(symbolizer, item->first_site).location;
  char *name = NULL;
  if (!place.line) return true;
  if (asprintf(&name, "%s at %s:%" PRIu32, item->name, basename(place.file), place.line) < 0) return false;
  free(item->name);
  item->name = name;
  return true;
}

static int by_work(const void *left, const void *right) {
  const te_function_count *a = left, *b = right;
  if (a->multiplies != b->multiplies) return a->multiplies > b->multiplies ? -1 : 1;
  if (a->instructions != b->instructions) return a->instructions > b->instructions ? -1 : 1;
  const int order = strcmp(a->name, b->name);
  return order ? order : strcmp(a->module, b->module);
}

bool te_count_functions(const te_session *session, te_symbolizer *symbolizer, te_function_counts *counts) {
  const uint32_t counters = te_at_most(session->counter_count, TE_SESSION_COUNTERS - 1) + 1;
  *counts = (te_function_counts){calloc(counters, sizeof(te_function_count)), 0};
  if (!counts->items) return false;
  for (uint32_t i = 0; i < counters; i++) {
    const te_counter total = total_of(session, i);
    if (total.instructions == 0) continue;
    te_function_count *item = item_of(counts, symbolizer, i, session->counter_keys[i].site);
    if (!item) return false;
    item->instructions += total.instructions;
    item->multiplies += session->counter_keys[i].multiplies ? total.instructions : 0;
    item->macs += total.macs;
  }
  for (uint32_t i = 0; i < counts->count; i++)
    if (counts->items[i].has_namesake && !add_place_to_name(&counts->items[i], symbolizer)) return false;
  qsort(counts->items, counts->count, sizeof *counts->items, by_work);
  return true;
}

void te_function_counts_free(te_function_counts *counts) {
  for (uint32_t i = 0; i < counts->count; i++) free(counts->items[i].name);
  free(counts->items);
}
