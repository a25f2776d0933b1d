/* The counts of a session, added up by function. */
#include "exec/parent/functions.h"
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

static te_function_count function_of(te_places *places, uint32_t counter, te_site site) {
  if (counter == 0) return (te_function_count){.name = "(others)", .module = ""};
  if (site == 0) return (te_function_count){.name = "(generated code)", .module = ""};
  const te_locator locator = te_places_locator(places);
  const char *name = locator.find(locator.context, site).function;
  return (te_function_count){.name = *name ? name : "(no symbol)", .module = te_places_module(places, site)};
}

static int by_name(const te_function_count *a, const te_function_count *b) {
  const int order = strcmp(a->name, b->name);
  return order ? order : strcmp(a->module, b->module);
}

static int by_work(const void *left, const void *right) {
  const te_function_count *a = left, *b = right;
  if (a->multiplies != b->multiplies) return a->multiplies > b->multiplies ? -1 : 1;
  if (a->instructions != b->instructions) return a->instructions > b->instructions ? -1 : 1;
  return by_name(a, b);
}

bool te_count_functions(const te_session *session, te_places *places, te_function_counts *counts) {
  const uint32_t counters = te_at_most(session->counter_count, TE_SESSION_COUNTERS - 1) + 1;
  *counts = (te_function_counts){calloc(counters, sizeof(te_function_count)), 0};
  if (!counts->items) return false;
  for (uint32_t i = 0; i < counters; i++) {
    const te_counter total = total_of(session, i);
    if (total.instructions == 0) continue;
    const te_function_count function = function_of(places, i, session->counter_keys[i].site);
    te_function_count *item = counts->items, *const end = item + counts->count;
    while (item < end && by_name(item, &function) != 0) item++;
    if (item == end) counts->items[counts->count++] = function;
    item->instructions += total.instructions;
    item->multiplies += session->counter_keys[i].multiplies ? total.instructions : 0;
    item->macs += total.macs;
  }
  qsort(counts->items, counts->count, sizeof *counts->items, by_work);
  return true;
}
