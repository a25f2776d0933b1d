/* The words of the findings in observe/kernel_findings.h. */
#ifndef TE_REPORT_KERNEL_WORDS_H
#define TE_REPORT_KERNEL_WORDS_H

#include "observe/check/kernel_findings.h"
#include "report/finding.h"

te_finding_words te_kernel_memory_words, te_divergence_words;

static inline bool te_is_kernel_memory_finding(const te_finding *finding) {
  return (finding->code == TE_FINDING_OUT_OF_BOUNDS || finding->code == TE_FINDING_UNINITIALIZED) &&
         finding->variant >= TE_KERNEL_GLOBAL && finding->variant <= TE_KERNEL_WILD;
}

#endif
