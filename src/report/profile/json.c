/* The profile as JSON. */
#include "report/profile/figures.h"
#include "report/profile/forms.h"

static json_t *count_json(uint64_t count) {
  return json_integer((json_int_t)count);
}

/* Takes the reference to both, and is NULL if either is. */
static json_t *with(json_t *object, const char *key, json_t *value) {
  if (json_object_set_new(object, key, value) == 0) return object;
  json_decref(object);
  return NULL;
}

static json_t *appended(json_t *list, json_t *item) {
  if (json_array_append_new(list, item) == 0) return list;
  json_decref(list);
  return NULL;
}

static json_t *levels_json(const uint64_t lines[TE_MEMORY_LEVELS]) {
  json_t *levels = json_object();
  for (uint32_t level = 0; level < TE_MEMORY_LEVELS; level++)
    levels = with(levels, te_spent_names[TE_SPENT_L1 + level].key, count_json(lines[level]));
  return levels;
}

static json_t *with_costs(json_t *object, const te_target *target, const te_costs *costs) {
  json_t *spent = json_object();
  for (uint32_t what = 0; what < TE_SPENT_COUNT; what++)
    if (te_can_spend(target, what))
      spent = with(spent, te_spent_names[what].key, count_json(te_cycles_of(costs->spent[what])));
  object = with(object, "instructions", count_json(costs->instructions));
  object = with(object, "spent", spent);
  object = with(object, "multiplies", count_json(costs->multiplies));
  object = with(object, "loads", count_json(costs->loads));
  object = with(object, "stores", count_json(costs->stores));
  object = with(object, "prefetches", count_json(costs->prefetches));
  if (target->amx) {
    object = with(object, "loaded_from", levels_json(costs->loaded));
    object = with(object, "stored_to", levels_json(costs->stored));
    return with(object, "first_touches", count_json(costs->first_touches));
  }
  object = with(object, "blocks", count_json(costs->blocks));
  object = with(object, "bytes", count_json(costs->bytes));
  object = with(object, "local_bytes", count_json(costs->local_bytes));
  object = with(object, "bytes_clipped", count_json(costs->clipped_bytes));
  object = with(object, "unused_prefetches", count_json(costs->waste[TE_ADVICE_UNUSED_PREFETCH].count));
  return with(object, "bank_conflicts", count_json(costs->waste[TE_ADVICE_BANK_CONFLICT].count));
}

static json_t *with_bound(json_t *object, const te_roofline *roofline) {
  object = with(object, "share_of_peak", json_real(roofline->share_of_peak));
  return with(object, "bound", json_string(te_spent_names[roofline->bound].key));
}

static json_t *with_place(json_t *object, const te_profile_entry *entry, uint64_t cycles) {
  object = with(object, "file", te_json_text(entry->location.file));
  if (entry->function) object = with(object, "line", count_json(entry->location.line));
  object = with(object, "function", te_json_text(entry->location.function));
  return with(object, "cycles", count_json(cycles));
}

static json_t *entries_json(const te_target *target, const te_profile_entry *entries, uint64_t count) {
  json_t *list = json_array();
  for (uint64_t i = 0; i < count; i++) {
    const te_profile_entry *entry = &entries[i];
    json_t *item = with_costs(with_place(json_object(), entry, entry->cycles), target, &entry->sums.costs);
    if (!entry->function) {
      const te_roofline roofline = te_roofline_of(target, entry);
      item = with_bound(item, &roofline);
    }
    list = appended(list, item);
  }
  return list;
}

static json_t *message_json(const te_profile_tables *tables, const te_advice *advice) {
  char *text;
  size_t size;
  FILE *stream = open_memstream(&text, &size);
  if (!stream) return NULL;
  te_print_advice_message(stream, tables, advice);
  json_t *message = fclose(stream) == 0 ? te_json_text(text) : NULL;
  free(text);
  return message;
}

static json_t *advice_json(const te_profile_tables *tables) {
  json_t *list = json_array();
  for (uint64_t i = 0; i < tables->advice.count; i++) {
    const te_advice *advice = &tables->advice.items[i];
    json_t *item =
        json_pack("{ss so}", "code", te_advice_names[advice->code], "message", message_json(tables, advice));
    list = appended(list, with_place(item, advice->line, advice->cycles));
  }
  return list;
}

static json_t *roofline_json(const te_target *target, const te_roofline *roofline) {
  json_t *roofs = json_object();
  for (const te_roof *roof = roofline->roofs; roof < roofline->roofs + roofline->roof_count; roof++)
    roofs = with(roofs, te_spent_names[TE_SPENT_L1 + roof->level].key,
                 json_pack("{so sf sf}", "bytes", count_json(roof->bytes), "bytes_per_cycle",
                           roof->bytes_per_cycle, "operations_per_byte", roof->operations_per_byte));
  json_t *object = json_pack("{sf so}", "peak_operations_per_cycle", roofline->peak, "levels", roofs);
  if (!target->xe) return object;
  object = with(object, "product", json_string(target->xe->product.title));
  return with(object, "microseconds", json_real(roofline->microseconds));
}

static json_t *tables_json(const te_profile_tables *tables) {
  const te_target *target = tables->target;
  const te_profile_entry *total = &tables->total;
  const te_roofline roofline = te_roofline_of(target, total);
  json_t *object = json_pack("{so sb sb}", "estimated_cycles", count_json(total->cycles), "validated",
                             target->amx && !target->amx->is_borrowed, "ordinary_instructions_timed", false);
  if (target->amx) {
    object = with(object, "contended_cycles", count_json(te_contended_cycles(target, total)));
    object =
        with(object, "first_touch_cycles", count_json(te_cycles_of(total->sums.costs.first_touch_ticks)));
    object = with(object, "longest_thread_cycles",
                  count_json(te_cycles_of(tables->summary->profile->longest_thread)));
  }
  object = with_costs(with_bound(object, &roofline), target, &total->sums.costs);
  object = with(object, "roofline", roofline_json(target, &roofline));
  object = with(object, "functions", entries_json(target, tables->functions.items, tables->functions.count));
  object = with(object, "lines", entries_json(target, tables->lines.items, tables->lines.count));
  return with(object, "advice", advice_json(tables));
}

json_t *te_profile_json(const te_summary *summary) {
  te_profile_tables tables;
  json_t *object = te_profile_tables_make(&tables, summary) ? tables_json(&tables) : NULL;
  te_profile_tables_free(&tables);
  return object;
}
