/* Prints a finding, in the words that its code has. */
#include "report/check_words.h"
#include "report/kernel_words.h"
#include "report/xe_words.h"
#include <inttypes.h>

static te_finding_words *const words[TE_FINDING_CODE_COUNT] = {
    [TE_FINDING_OUT_OF_BOUNDS] = te_out_of_bounds_words,
    [TE_FINDING_UNINITIALIZED] = te_uninitialized_words,
    [TE_FINDING_ZERO_STRIDE] = te_zero_stride_words,
    [TE_FINDING_OVERLAPPING_STORE] = te_overlapping_store_words,
    [TE_FINDING_NAN_TIMES_ZERO] = te_nan_times_zero_words,
    [TE_FINDING_INT_OVERFLOW] = te_int_overflow_words,
    [TE_FINDING_LOST_RESULT] = te_lost_result_words,
    [TE_FINDING_FOREIGN_CONFIG] = te_foreign_config_words,
    [TE_FINDING_CONFIG_RACE] = te_config_race_words,
    [TE_FINDING_SMALL_ALTSTACK] = te_small_altstack_words,

    [TE_FINDING_NO_PERMISSION] = te_no_permission_words,

    [TE_FINDING_SURFACE_RULE] = te_surface_rule_words,
    [TE_FINDING_UNDEFINED_RESULT] = te_undefined_result_words,

    [TE_FINDING_DIVERGENT_COLLECTIVE] = te_divergence_words,
};

void te_print_finding_message(FILE *out, const te_scene *scene, const te_finding *finding) {
  if (te_is_kernel_memory_finding(finding))
    te_kernel_memory_words(out, scene, finding);
  else if (words[finding->code])
    words[finding->code](out, scene, finding);
  else
    fputs(te_finding_names[finding->code], out);
}

void te_print_finding(FILE *out, const te_scene *scene, const te_finding *finding) {
  te_print_site(out, scene, finding->site);
  fputs(": warning: ", out);
  te_print_finding_message(out, scene, finding);
  if (finding->count > 1) fprintf(out, " (%" PRIu64 " times)", finding->count);
  fprintf(out, " [%s]\n", te_finding_names[finding->code]);
}
