/* What is behind a tileemu_machine, for the files that implement the API. */
#ifndef TE_API_HANDLE_H
#define TE_API_HANDLE_H

#include "report/xe_words.h"
#include <tileemu/tileemu.h>

/* The last text that was handed out. */
typedef struct te_api_text {
  char *bytes;
  size_t size;
} te_api_text;

struct tileemu_machine {
  te_machine machine;
  te_monitor monitor;
  te_results results;
  tileemu_memory guest;
  uint8_t *local; /* its own local memory, on Xe targets */
  te_site site;   /* of the next instruction */
  te_fault_report fault;
  te_api_text text;
};

/* Runs an op at the current site, and keeps its fault, if any. */
tileemu_status te_api_step(tileemu_machine *machine, te_op *op);

/* What is written between these two replaces the text. Each is NULL when out of memory. */
FILE *te_api_begin_text(te_api_text *text);
const char *te_api_end_text(te_api_text *text, FILE *out);

/* What machines and runs have in common. `models` may be NULL. */
tileemu_status te_api_give_stats(tileemu_stats *wanted, const te_stats *counts, const te_findings *findings);
tileemu_status te_api_give_finding(tileemu_finding *wanted, const te_results *results, uint64_t index,
                                   te_api_text *text);
const char *te_api_report(te_api_text *text, const te_summary *summary, const te_models *models,
                          const char *trace, tileemu_report_kind kind);

/* Copies a caller's size-prefixed struct over one of ours. False if it is smaller than the first release's,
 * or sets a member that this release does not know. */
bool te_api_take(void *own, size_t own_size, size_t first_size, const void *given);

/* The other way; the caller's `size` stays. */
bool te_api_give(void *wanted, const void *own, size_t own_size, size_t first_size);

/* The size of a struct in the first release, given the last member that it had. */
#define TE_SIZE_THROUGH(type, member) (offsetof(type, member) + sizeof(((type *)0)->member))

#endif
