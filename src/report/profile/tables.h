/* A profile as it is reported: added up by source line and by function, with its advice. */
#ifndef TE_REPORT_PROFILE_TABLES_H
#define TE_REPORT_PROFILE_TABLES_H

#include "base/list.h"
#include "report/summary.h"

/* A source line, a function or the whole run. Code without lines has an entry for each instruction. */
typedef struct te_profile_entry {
  te_location location; /* a function's has no line, and no file unless its code has lines */
  te_site_costs sums;   /* with `spent` rounded to whole cycles, so that the lines add up */
  uint64_t cycles;
  const struct te_profile_entry *function; /* of a line */
} te_profile_entry;

typedef struct te_advice {
  te_advice_code code;
  const te_profile_entry *line;
  uint64_t cycles; /* that its cure would save */
  uint64_t count;  /* as advice.def says */
  uint32_t others; /* instructions without lines that it speaks for too, in the same function */
} te_advice;

/* Each list has the most cycles first. It refers to the summary and to the names of its scene. */
typedef struct te_profile_tables {
  const te_summary *summary;
  const te_target *target;
  te_profile_entry total;
  TE_LIST(te_profile_entry) lines, functions;
  TE_LIST(te_advice) advice;
  bool overflowed; /* some sites share one entry */
} te_profile_tables;

/* Of summary->profile. False when out of memory; free it then too. */
bool te_profile_tables_make(te_profile_tables *tables, const te_summary *summary);
void te_profile_tables_free(te_profile_tables *tables);

static inline uint64_t te_cycles_of(uint64_t ticks) {
  return ticks / TE_TICKS_PER_CYCLE;
}

/* advice.c. Fills in tables->advice. False when out of memory. */
bool te_find_advice(te_profile_tables *tables);

/* advice_words.c. What is slow and its cure, on one line with no place and no newline. */
extern const char *const te_advice_names[TE_ADVICE_COUNT];
void te_print_advice_message(FILE *out, const te_profile_tables *tables, const te_advice *advice);

#endif
