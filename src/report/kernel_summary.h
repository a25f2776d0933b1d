/* What kernels did apart from Xe instructions, as text and as JSON. */
#ifndef TE_REPORT_KERNEL_SUMMARY_H
#define TE_REPORT_KERNEL_SUMMARY_H

#include "report/summary.h"
#include "results/kernel_counts.h"

typedef struct te_conflict_site {
  te_location place;
  uint64_t count;
} te_conflict_site;

typedef struct te_kernel_summary {
  const te_kernel_counts *counts;
  const te_conflict_site *conflicts; /* of banks */
  uint64_t conflict_count;
  bool completed;
  double compile_seconds, run_seconds; /* of CPU time */
} te_kernel_summary;

void te_print_kernel_summary(FILE *out, const te_kernel_summary *summary);

/* What the checker let pass, as lines and as the value of the key `gaps`. */
void te_print_kernel_gaps(FILE *out, const te_kernel_counts *counts);
json_t *te_kernel_gaps_json(const te_kernel_counts *counts);

/* The value of the key `launch`. NULL when out of memory. */
json_t *te_kernel_summary_json(const te_kernel_summary *summary);

#endif
