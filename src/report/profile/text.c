/* The profile as text: the whole, the costliest functions and lines, and the best advice. */
#include "report/amx_figures.h"
#include "report/profile/figures.h"
#include "report/profile/forms.h"
#include "text/print.h"
#include <inttypes.h>

enum { FUNCTIONS_SHOWN = 8, LINES_SHOWN = 16, ADVICE_SHOWN = 8 };
enum { SPENT_WIDTH = 29, LEVELS_WIDTH = 21, IN_A_COLUMN = 2, MIX_SIZE = 160 };

/* "L2 61%, latency 20%": the largest parts that are at least a hundredth. `parts` is in te_spent's order. */
static const char *mix_of(const uint64_t *parts, uint32_t count, uint32_t most, char text[MIX_SIZE]) {
  uint64_t whole = 0;
  uint32_t shown = 0;
  int length = 0;
  for (uint32_t i = 0; i < count; i++) whole += parts[i];
  for (*text = '\0'; most-- && length < MIX_SIZE;) {
    uint32_t next = count;
    for (uint32_t i = 0; i < count; i++)
      if (!te_set_has(shown, i) && (next == count || parts[i] > parts[next])) next = i;
    if (next == count || te_ratio(parts[next], whole) < 0.005) break;
    length += snprintf(text + length, (size_t)(MIX_SIZE - length), "%s%s %.0f%%", shown ? ", " : "",
                       te_spent_names[next].words, 100 * te_ratio(parts[next], whole));
    shown |= TE_MEMBER(next);
  }
  return text;
}

static void print_mix(FILE *out, const char *label, const uint64_t *parts, uint32_t count) {
  char text[MIX_SIZE];
  if (*mix_of(parts, count, count, text)) fprintf(out, "%-20s%s\n", label, text);
}

static void print_amx_whole(FILE *out, const te_profile_tables *tables) {
  const te_profile_entry *total = &tables->total;
  const te_costs *costs = &total->sums.costs;
  const te_profile *profile = tables->summary->profile;
  const te_roofline roofline = te_roofline_of(tables->target, total);
  const uint64_t contended = te_contended_cycles(tables->target, total);
  if (tables->target->amx->is_borrowed)
    fputs("Nothing is published on this chip's timing, so it has that of the one before.\n", out);
  te_print_figure(out, "cycles (model)", total->cycles, "%s", "");
  if (contended > total->cycles)
    fprintf(out, "  and up to %s when all cores draw on L3 and memory", TE_GROUPED(contended));
  putc('\n', out);
  if (profile->threads > 1)
    te_print_figure(out, "longest thread", te_cycles_of(profile->longest_thread),
                    "  of %s, whose cycles are added\n", TE_GROUPED(profile->threads));
  fprintf(out, "%-20s%14.1f%%  bound by %s\n", "share of peak", 100 * roofline.share_of_peak,
          te_spent_names[roofline.bound].words);
  if (te_cycles_of(costs->first_touch_ticks))
    te_print_figure(out, "first touches", te_cycles_of(costs->first_touch_ticks),
                    "  of the cycles; new data is taken to be in memory\n");
  print_mix(out, "spent on", costs->spent, TE_SPENT_COUNT);
  print_mix(out, "loads from", costs->loaded, TE_MEMORY_LEVELS);
}

static void print_xe_whole(FILE *out, const te_profile_tables *tables) {
  const te_roofline roofline = te_roofline_of(tables->target, &tables->total);
  fputs("It is not validated: no measurement of an Xe kernel was at hand.\n", out);
  te_print_figure(out, "issue cycles", tables->total.cycles, "  of all threads together\n");
  print_mix(out, "spent on", tables->total.sums.costs.spent, TE_SPENT_COUNT);
  fprintf(out, "%-20s%14.1f%%  of peak on %s, bound by %s: %.3g microseconds\n", "roofline",
          100 * roofline.share_of_peak, tables->target->xe->product.title,
          te_spent_names[roofline.bound].words, roofline.microseconds);
  if (roofline.roof_count && roofline.peak > 0)
    fprintf(out, "%-20s%15.2f  if no cache helps; the peak needs %.0f\n", "operations per byte",
            roofline.roofs[0].operations_per_byte, roofline.peak / roofline.roofs[0].bytes_per_cycle);
}

static void print_heading(FILE *out, const te_target *target, const char *last) {
  fprintf(out, "\n%15s %6s %13s", "cycles", "share", "instructions");
  if (target->amx)
    fprintf(out, "  %-*s %-*s", SPENT_WIDTH, "spent on", LEVELS_WIDTH, "loads from");
  else
    fprintf(out, " %10s %10s %13s %9s %8s %9s ", "dpas", "blocks", "bytes", "clipped", "unused", "conflicts");
  fprintf(out, " %s\n", last);
}

static void print_columns(FILE *out, const te_profile_tables *tables, const te_profile_entry *entry) {
  const te_costs *costs = &entry->sums.costs;
  char spent[MIX_SIZE], levels[MIX_SIZE];
  fprintf(out, "%15s %5.1f%% %13s", TE_GROUPED(entry->cycles),
          100 * te_ratio(entry->cycles, tables->total.cycles),
          TE_GROUPED(costs->instructions + (tables->target->amx ? costs->prefetches : 0)));
  if (tables->target->amx)
    fprintf(out, "  %-*s %-*s ", SPENT_WIDTH, mix_of(costs->spent, TE_SPENT_COUNT, IN_A_COLUMN, spent),
            LEVELS_WIDTH, mix_of(costs->loaded, TE_MEMORY_LEVELS, IN_A_COLUMN, levels));
  else
    fprintf(out, " %10s %10s %13s %9s %8s %9s  ", TE_GROUPED(costs->multiplies), TE_GROUPED(costs->blocks),
            TE_GROUPED(costs->bytes + costs->local_bytes), TE_GROUPED(costs->clipped_bytes),
            TE_GROUPED(costs->waste[TE_ADVICE_UNUSED_PREFETCH].count),
            TE_GROUPED(costs->waste[TE_ADVICE_BANK_CONFLICT].count));
}

static void print_rest(FILE *out, uint64_t count, uint64_t shown) {
  if (count > shown) fprintf(out, "  and %s more, which --json lists\n", TE_GROUPED(count - shown));
}

static void print_place(FILE *out, const te_profile_tables *tables, const te_profile_entry *line) {
  if (line->sums.site == TE_OTHER_SITES)
    fputs(line->location.function, out);
  else
    te_print_site(out, &tables->summary->results->scene, line->sums.site);
}

static void print_tables(FILE *out, const te_profile_tables *tables) {
  const te_profile_entry *functions = tables->functions.items;
  if (tables->functions.count > 1 || *functions->location.function) {
    print_heading(out, tables->target, "function");
    for (uint64_t i = 0; i < tables->functions.count && i < FUNCTIONS_SHOWN; i++) {
      print_columns(out, tables, &functions[i]);
      te_print_safe(out, te_function_title(&functions[i]));
      putc('\n', out);
    }
    print_rest(out, tables->functions.count, FUNCTIONS_SHOWN);
  }
  print_heading(out, tables->target, "line");
  for (uint64_t i = 0; i < tables->lines.count && i < LINES_SHOWN; i++) {
    print_columns(out, tables, &tables->lines.items[i]);
    print_place(out, tables, &tables->lines.items[i]);
    putc('\n', out);
  }
  print_rest(out, tables->lines.count, LINES_SHOWN);
  if (tables->overflowed) fputs("  (others) is all that ran after the table of places had filled\n", out);
}

static void print_advice(FILE *out, const te_profile_tables *tables) {
  fputs(tables->advice.count ? "\n" : "\nNo advice.\n", out);
  for (uint64_t i = 0; i < tables->advice.count && i < ADVICE_SHOWN; i++) {
    const te_advice *advice = &tables->advice.items[i];
    print_place(out, tables, advice->line);
    fputs(": advice", out);
    if (advice->cycles) fprintf(out, ", worth about %s cycles", TE_GROUPED(advice->cycles));
    fprintf(out, " [%s]\n  ", te_advice_names[advice->code]);
    te_print_advice_message(out, tables, advice);
    putc('\n', out);
  }
  print_rest(out, tables->advice.count, ADVICE_SHOWN);
}

bool te_print_profile(FILE *out, const te_summary *summary) {
  te_profile_tables tables;
  const bool made = te_profile_tables_make(&tables, summary);
  if (made && !tables.functions.count) {
    fputs("\nThe profile is empty: no tile or Xe instruction ran.\n", out);
  } else if (made) {
    fprintf(out, "\nProfile for %s. It is a model, and ordinary instructions are not timed.\n",
            tables.target->title);
    (tables.target->amx ? print_amx_whole : print_xe_whole)(out, &tables);
    print_tables(out, &tables);
    print_advice(out, &tables);
  }
  te_profile_tables_free(&tables);
  return made;
}
