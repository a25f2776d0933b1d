/* The words for the Xe unit's faults and statistics. */
#ifndef TE_REPORT_XE_WORDS_H
#define TE_REPORT_XE_WORDS_H

#include "report/summary.h"
#include "trace/xe_models.h"

/* Explains a TE_RULE_XE fault, from the first line's indentation to the last line's end, both left out. */
void te_print_xe_rule(FILE *out, const te_fault_report *report);

/* NULL for a valid form. */
const char *te_dot_reason(te_dot_error error);

/* The Xe lines of the summary, and its "xe" object. NULL when out of memory. */
void te_print_xe_summary(FILE *out, const te_stats *stats);
json_t *te_xe_summary_json(const te_stats *stats);

/* The same for `--numerics all`. */
void te_print_models(FILE *out, const te_models *models);
json_t *te_models_json(const te_models *models);

#endif
