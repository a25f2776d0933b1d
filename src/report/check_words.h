/* The words of the checker's findings. */
#ifndef TE_REPORT_CHECK_WORDS_H
#define TE_REPORT_CHECK_WORDS_H

#include "report/finding.h"

te_finding_words te_out_of_bounds_words, te_uninitialized_words, te_zero_stride_words,
    te_overlapping_store_words;
te_finding_words te_nan_times_zero_words, te_int_overflow_words, te_lost_result_words;
te_finding_words te_foreign_config_words, te_config_race_words, te_small_altstack_words;
te_finding_words te_no_permission_words;

#endif
