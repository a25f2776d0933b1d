/* Adds a profile's sites up by source line and by function. */
#include "report/profile/tables.h"
#include "base/bisect.h"

static int order_of(uint64_t x, uint64_t y) {
  return (x > y) - (x < y);
}

static te_location function_of(te_location line) {
  return (te_location){line.line ? line.file : "", line.function, 0};
}

static int compare_locations(te_location x, te_location y) {
  int order = strcmp(x.function, y.function);
  if (!order) order = strcmp(function_of(x).file, function_of(y).file);
  if (!order) order = strcmp(x.file, y.file);
  return order ? order : order_of(x.line, y.line);
}

/* It keeps the lines of a function together, and does not depend on how the sites were numbered. */
static int by_location(const void *left, const void *right) {
  return compare_locations(((const te_profile_entry *)left)->location,
                           ((const te_profile_entry *)right)->location);
}

static int by_cycles(const void *left, const void *right) {
  const int order =
      order_of(((const te_profile_entry *)right)->cycles, ((const te_profile_entry *)left)->cycles);
  return order ? order : by_location(left, right);
}

static void add_entry(te_profile_entry *total, const te_profile_entry *part) {
  te_site_costs_add(&total->sums, &part->sums);
  total->cycles += part->cycles;
}

static bool gather_lines(te_profile_tables *tables) {
  const te_profile *profile = tables->summary->profile;
  for (const te_site_costs *row = profile->rows; row < profile->rows + profile->count; row++) {
    te_profile_entry line = {.location = {"", "(others)", 0}, .sums = *row};
    if (row->site != TE_OTHER_SITES)
      line.location = te_scene_locate(&tables->summary->results->scene, row->site);
    tables->overflowed |= row->site == TE_OTHER_SITES;
    if (!TE_LIST_ADD(tables->lines, line)) return false;
  }
  te_profile_entry *lines = tables->lines.items;
  if (!lines) return true;
  qsort(lines, tables->lines.count, sizeof *lines, by_location);
  uint64_t last = 0;
  for (uint64_t i = 1; i < tables->lines.count; i++)
    if (by_location(&lines[last], &lines[i]) == 0)
      add_entry(&lines[last], &lines[i]);
    else
      lines[++last] = lines[i];
  tables->lines.count = last + 1;
  return true;
}

/* What one line loses is carried to the next. */
static void round_lines(te_profile_tables *tables) {
  uint64_t carried[TE_SPENT_COUNT] = {0};
  for (uint64_t i = 0; i < tables->lines.count; i++) {
    te_profile_entry *line = &tables->lines.items[i];
    for (uint32_t what = 0; what < TE_SPENT_COUNT; what++) {
      uint64_t *spent = &line->sums.costs.spent[what];
      if (*spent == 0) continue;
      const uint64_t ticks = *spent + carried[what];
      carried[what] = ticks % TE_TICKS_PER_CYCLE;
      *spent = ticks - carried[what];
      line->cycles += te_cycles_of(ticks);
    }
  }
}

static bool gather_functions(te_profile_tables *tables) {
  te_profile_entry *function = NULL;
  for (uint64_t i = 0; i < tables->lines.count; i++) {
    const te_profile_entry *line = &tables->lines.items[i];
    const te_location location = function_of(line->location);
    if (!function || compare_locations(function->location, location) != 0) {
      if (!TE_LIST_ADD(tables->functions, ((te_profile_entry){.location = location}))) return false;
      function = &tables->functions.items[tables->functions.count - 1];
    }
    add_entry(function, line);
    add_entry(&tables->total, line);
  }
  return true;
}

/* Each function takes the run of lines that its own location leads to. */
static void link_functions(te_profile_tables *tables) {
  te_profile_entry *lines = tables->lines.items;
  for (uint64_t f = 0; f < tables->functions.count; f++) {
    const te_profile_entry *function = &tables->functions.items[f];
    TE_BISECT(first, tables->lines.count,
              compare_locations(function_of(lines[first].location), function->location) < 0);
    for (uint64_t i = first; i < tables->lines.count &&
                             compare_locations(function_of(lines[i].location), function->location) == 0;
         i++)
      lines[i].function = function;
  }
}

bool te_profile_tables_make(te_profile_tables *tables, const te_summary *summary) {
  *tables = (te_profile_tables){.summary = summary, .target = &te_targets[summary->settings.target]};
  if (!gather_lines(tables)) return false;
  round_lines(tables);
  if (!gather_functions(tables)) return false;
  if (!tables->functions.items) return true;
  qsort(tables->functions.items, tables->functions.count, sizeof(te_profile_entry), by_cycles);
  link_functions(tables);
  qsort(tables->lines.items, tables->lines.count, sizeof(te_profile_entry), by_cycles);
  return te_find_advice(tables);
}

void te_profile_tables_free(te_profile_tables *tables) {
  free(tables->lines.items);
  free(tables->functions.items);
  free(tables->advice.items);
}
