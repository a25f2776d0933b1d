/* The report at the end of a run, as text and as JSON. */
#ifndef TE_REPORT_SUMMARY_H
#define TE_REPORT_SUMMARY_H

#include "report/message.h"
#include <jansson.h>

typedef struct te_summary {
  te_settings settings;
  const te_stats *stats;
  const te_results *results; /* for the findings and sites */
  uint64_t passed, failed;   /* expectations */
  const te_profile *profile; /* or NULL */
} te_summary;

/* Of a replay so far. `total` takes the statistics of all its threads. */
static inline te_summary te_summary_of(const te_replay *replay, te_stats *total) {
  te_replay_stats(replay, total);
  return (te_summary){replay->settings, total, &replay->results, replay->passed, replay->failed, NULL};
}

void te_print_redundant_configs(FILE *out, const te_stats *stats);

/* The statistics. Findings are printed apart, since they go to standard error. */
void te_print_summary(FILE *out, const te_summary *summary);

/* A count such as "1,048,576", which lasts until the end of the block. */
enum { TE_GROUPED_SIZE = 28 };
const char *te_grouped(uint64_t count, char text[TE_GROUPED_SIZE]);
#define TE_GROUPED(count) te_grouped(count, (char[TE_GROUPED_SIZE]){0})

/* For the parts of a summary: a label and a count, then the rest of the line. */
__attribute__((format(printf, 4, 5))) void te_print_figure(FILE *out, const char *label, uint64_t count,
                                                           const char *format, ...);

/* The report with its fixed keys. A front end adds its own before writing it. NULL when out of memory. */
json_t *te_summary_json(const te_summary *summary);

/* A JSON string from untrusted bytes: invalid UTF-8 becomes \xNN. */
json_t *te_json_text(const char *text);

/* It takes the reference to `value`. False when out of memory. */
bool te_json_print(FILE *out, json_t *value);

/* Writes a whole file or none; "-" is standard output. It takes the reference to `value`. */
bool te_json_save(json_t *value, const char *path, te_error *error);

#endif
