/* What every form of the profile derives from its costs. */
#ifndef TE_REPORT_PROFILE_FIGURES_H
#define TE_REPORT_PROFILE_FIGURES_H

#include "report/profile/tables.h"

typedef struct te_spent_name {
  const char *words; /* "L2" */
  const char *key;   /* of JSON */
  uint32_t families; /* a set of te_family: those that can spend on it */
} te_spent_name;

extern const te_spent_name te_spent_names[TE_SPENT_COUNT];

static inline bool te_can_spend(const te_target *target, uint32_t what) {
  return te_set_has(te_spent_names[what].families, target->family);
}

/* A level of memory, as a limit on the kernel. */
typedef struct te_roof {
  te_memory_level level;
  double bytes_per_cycle;
  uint64_t bytes; /* that it served */
  double operations_per_byte;
} te_roof;

/* For one core on AMX, and the whole product on Xe. A multiply-add counts as two operations. */
typedef struct te_roofline {
  double peak;          /* operations per cycle, for the kernel's types; 0 if nothing was multiplied */
  double share_of_peak; /* on Xe, the most that the roof allows */
  te_spent bound;
  double microseconds; /* on Xe, at that share */
  uint32_t roof_count; /* the levels that served anything */
  te_roof roofs[TE_MEMORY_LEVELS];
} te_roofline;

te_roofline te_roofline_of(const te_target *target, const te_profile_entry *entry);

/* The most cycles that it can take when every core draws on L3 and memory, which halves their rates. */
uint64_t te_contended_cycles(const te_target *target, const te_profile_entry *entry);

/* A function's name, or else its file. */
const char *te_function_title(const te_profile_entry *function);

#endif
