/* Decides which waste is worth advice, and how many cycles its cure would save. */
#include "report/amx_figures.h"
#include "report/profile/tables.h"

/* A code is given if it would save this share of the run, at each line that has this share of its best. */
static const double LEAST_SAVING = 0.01, LEAST_OF_BEST = 0.05;

/* The costs that a line is judged among: its function's, unless that is a helper with only loads or only
 * multiplies. */
static const te_costs *kernel_of(const te_profile_tables *tables, const te_profile_entry *line) {
  const te_costs *own = &line->function->sums.costs;
  return own->multiplies && own->loads ? own : &tables->total.sums.costs;
}

static uint64_t lines_moved(const te_costs *costs) {
  uint64_t lines = 0;
  for (uint32_t level = 0; level < TE_MEMORY_LEVELS; level++)
    lines += costs->loaded[level] + costs->stored[level];
  return lines;
}

/* Whether the waste is the kernel's own doing, and not what the best kernel has too. */
static bool has_cure(te_advice_code code, const te_costs *line, const te_costs *kernel) {
  const uint64_t count = line->waste[code].count;
  switch (code) {
  case TE_ADVICE_BEYOND_L2: /* a blocked kernel also fetches again, but less than its multiplies could hide */
    return kernel->waste[code].ticks > kernel->spent[TE_SPENT_MULTIPLY] &&
           4 * count >= lines_moved(line) + line->prefetches;
  case TE_ADVICE_LOW_REUSE: /* 1 x 4 accumulators need 1.25 loads for a multiply, and 2 x 2 need 1 */
    return te_ratio(kernel->reloads, kernel->multiplies) > 1.3;
  case TE_ADVICE_LOW_FILL: /* edges alone do not bring the mean this low */
    return te_ratio(kernel->fill, kernel->multiplies) <= 0.75 * TE_FULL_FILL;
  case TE_ADVICE_UNUSED_PREFETCH: /* a loop that prefetches ahead overshoots at its end */
    return 2 * count > line->prefetches;
  default:
    return true;
  }
}

static uint64_t exposed_transfers(const te_costs *costs) {
  uint64_t ticks = costs->spent[TE_SPENT_MESSAGE] + costs->spent[TE_SPENT_BANKS];
  for (uint32_t level = 0; level < TE_MEMORY_LEVELS; level++) ticks += costs->spent[TE_SPENT_L1 + level];
  return ticks;
}

/* In ticks. Work that the multiplies hide is no loss, so a kernel cannot save more than it waits. */
static double saving_of(te_advice_code code, const te_costs *line, const te_costs *kernel) {
  const double wasted = (double)line->waste[code].ticks;
  uint64_t waits = exposed_transfers(kernel);
  if (code == TE_ADVICE_REDUNDANT_CONFIG) return wasted;
  if (code == TE_ADVICE_SPILL) waits += kernel->spent[TE_SPENT_LATENCY];
  if (code == TE_ADVICE_LOW_FILL) {
    /* Fewer multiplies also need fewer loads, though of the same new data. */
    const double unfilled = 1 - te_ratio(line->fill, line->multiplies) / TE_FULL_FILL;
    waits -= waits < kernel->first_touch_ticks ? waits : kernel->first_touch_ticks;
    return wasted + (double)waits * te_ratio(line->multiplies, kernel->multiplies) * unfilled;
  }
  return waits < kernel->waste[code].ticks ? wasted * te_ratio(waits, kernel->waste[code].ticks) : wasted;
}

/* Generated code is unrolled, and has no lines that would join its copies of one instruction. */
static bool joins_earlier(te_profile_tables *tables, uint64_t first, const te_advice *advice) {
  const te_profile_entry *line = advice->line;
  for (uint64_t i = first; !line->location.line && i < tables->advice.count; i++) {
    te_advice *earlier = &tables->advice.items[i];
    if (earlier->line->function != line->function ||
        earlier->line->sums.examples[advice->code].stride != line->sums.examples[advice->code].stride)
      continue;
    earlier->cycles += advice->cycles;
    earlier->count += advice->count;
    earlier->others++;
    return true;
  }
  return false;
}

static bool add_code(te_profile_tables *tables, te_advice_code code) {
  const uint64_t first = tables->advice.count;
  uint64_t sum = 0, best = 0;
  for (uint64_t i = 0; i < tables->lines.count; i++) {
    const te_profile_entry *line = &tables->lines.items[i];
    const te_costs *costs = &line->sums.costs, *kernel = kernel_of(tables, line);
    if (!costs->waste[code].count || !has_cure(code, costs, kernel)) continue;
    const double cycles = saving_of(code, costs, kernel) / TE_TICKS_PER_CYCLE;
    te_advice advice = {code, line, .count = costs->waste[code].count};
    if (cycles > 0)
      advice.cycles = cycles < (double)tables->total.cycles ? (uint64_t)(cycles + 0.5) : tables->total.cycles;
    if (!joins_earlier(tables, first, &advice) && !TE_LIST_ADD(tables->advice, advice)) return false;
    sum += advice.cycles;
  }
  for (uint64_t i = first; i < tables->advice.count; i++)
    best = te_later(best, tables->advice.items[i].cycles);
  if (code == TE_ADVICE_NO_RELEASE) return true; /* its cost lies outside the model */
  const bool matters = sum && te_ratio(sum, tables->total.cycles) >= LEAST_SAVING;
  uint64_t kept = first;
  for (uint64_t i = first; matters && i < tables->advice.count; i++)
    if (te_ratio(tables->advice.items[i].cycles, best) >= LEAST_OF_BEST)
      tables->advice.items[kept++] = tables->advice.items[i];
  tables->advice.count = kept;
  return true;
}

static int by_saving(const void *left, const void *right) {
  const te_advice *x = left, *y = right;
  if (x->cycles != y->cycles) return x->cycles < y->cycles ? 1 : -1;
  if (x->line != y->line) return x->line < y->line ? -1 : 1;
  return (int)x->code - (int)y->code;
}

bool te_find_advice(te_profile_tables *tables) {
  for (uint32_t code = 0; code < TE_ADVICE_COUNT; code++)
    if (!add_code(tables, (te_advice_code)code)) return false;
  if (tables->advice.count) qsort(tables->advice.items, tables->advice.count, sizeof(te_advice), by_saving);
  return true;
}
