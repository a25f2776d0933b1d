/* The profile in Callgrind's format: a cost line for each source line, with no calls. */
#include "report/profile/figures.h"
#include "report/profile/forms.h"
#include "text/print.h"
#include <inttypes.h>

enum { MOST_EVENTS = 16 };

typedef struct event {
  const char *name, *title;
  uint64_t count;
} event;

typedef struct events {
  uint32_t count;
  event items[MOST_EVENTS];
} events;

static events events_of(const te_target *target, const te_profile_entry *entry) {
  const te_costs *costs = &entry->sums.costs;
  const uint64_t *spent = costs->spent, *loaded = costs->loaded;
  if (target->xe)
    return (events){
        9,
        {{"Cycles", "Issue cycles (not validated)", entry->cycles},
         {"Instructions", "Xe instructions", costs->instructions},
         {"Dpas", "DPAS instructions", costs->multiplies},
         {"Blocks", "2D block instructions", costs->blocks},
         {"Bytes", "Bytes of global memory", costs->bytes},
         {"LocalBytes", "Bytes of local memory", costs->local_bytes},
         {"Clipped", "Bytes outside their surface", costs->clipped_bytes},
         {"UnusedPrefetches", "Unused prefetches", costs->waste[TE_ADVICE_UNUSED_PREFETCH].count},
         {"BankConflicts", "Extra turns of local memory", costs->waste[TE_ADVICE_BANK_CONFLICT].count}}};
  return (events){13,
                  {{"Cycles", "Cycles (model)", entry->cycles},
                   {"Instructions", "Tile instructions", costs->instructions},
                   {"Multiply", "Cycles of multiplies", te_cycles_of(spent[TE_SPENT_MULTIPLY])},
                   {"WaitL1", "Cycles of waiting for L1", te_cycles_of(spent[TE_SPENT_L1])},
                   {"WaitL2", "Cycles of waiting for L2", te_cycles_of(spent[TE_SPENT_L2])},
                   {"WaitL3", "Cycles of waiting for L3", te_cycles_of(spent[TE_SPENT_L3])},
                   {"WaitMemory", "Cycles of waiting for memory", te_cycles_of(spent[TE_SPENT_MEMORY])},
                   {"Latency", "Cycles of waiting for a result", te_cycles_of(spent[TE_SPENT_LATENCY])},
                   {"Config", "Cycles of configuration", te_cycles_of(spent[TE_SPENT_CONFIG])},
                   {"FromL1", "Cache lines loaded from L1", loaded[TE_AT_L1]},
                   {"FromL2", "Cache lines loaded from L2", loaded[TE_AT_L2]},
                   {"FromL3", "Cache lines loaded from L3", loaded[TE_AT_L3]},
                   {"FromMemory", "Cache lines loaded from memory", loaded[TE_AT_MEMORY]}}};
}

static void print_counts(FILE *out, const te_target *target, const te_profile_entry *entry) {
  const events own = events_of(target, entry);
  for (uint32_t i = 0; i < own.count; i++) fprintf(out, " %" PRIu64, own.items[i].count);
  putc('\n', out);
}

/* Each name gets a number, so that one which starts with a number in brackets is not taken for a reference.
 */
static void print_name(FILE *out, const char *kind, uint64_t number, const char *name) {
  fprintf(out, "%s=(%" PRIu64 ") ", kind, number);
  te_print_safe(out, *name ? name : "???");
  putc('\n', out);
}

static void print_tables(FILE *out, const te_profile_tables *tables, const char *command) {
  const events all = events_of(tables->target, &tables->total);
  fputs("# callgrind format\nversion: 1\ncreator: tileemu\ncmd: ", out);
  te_print_safe(out, command);
  fprintf(out, "\ndesc: Target: %s\ndesc: Model: ordinary instructions are not timed\npositions: line\n",
          tables->target->title);
  for (uint32_t i = 0; i < all.count; i++)
    fprintf(out, "event: %s : %s\n", all.items[i].name, all.items[i].title);
  fputs("events:", out);
  for (uint32_t i = 0; i < all.count; i++) fprintf(out, " %s", all.items[i].name);
  fputs("\nsummary:", out);
  print_counts(out, tables->target, &tables->total);
  for (uint64_t i = 0; i < tables->lines.count; i++) {
    const te_profile_entry *line = &tables->lines.items[i];
    putc('\n', out);
    print_name(out, "fl", i + 1, line->function->location.file);
    print_name(out, "fn", i + 1, te_function_title(line->function));
    fprintf(out, "%" PRIu32, line->location.line);
    print_counts(out, tables->target, line);
  }
}

bool te_print_callgrind(FILE *out, const te_summary *summary, const char *command) {
  te_profile_tables tables;
  const bool made = te_profile_tables_make(&tables, summary);
  if (made) print_tables(out, &tables, command);
  te_profile_tables_free(&tables);
  return made;
}

bool te_report_profile(FILE *out, const te_summary *summary, te_output *callgrind, const char *command,
                       te_error *error) {
  if (!te_print_profile(out, summary) ||
      (callgrind->stream && !te_print_callgrind(callgrind->stream, summary, command)))
    return TE_FAIL(error, "tileemu: out of memory");
  return !callgrind->stream || te_output_commit(callgrind, error);
}
