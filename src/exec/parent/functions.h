/* The counts of a session, added up by function. */
#ifndef TE_EXEC_PARENT_FUNCTIONS_H
#define TE_EXEC_PARENT_FUNCTIONS_H

#include "exec/parent/symbolizer.h"

typedef struct te_function_count {
  char *name;
  const char *module; /* belongs to the symbolizer */
  uint64_t definition;
  te_site first_site;
  bool has_namesake;
  uint64_t instructions, multiplies, macs;
} te_function_count;

typedef struct te_function_counts {
  te_function_count *items; /* the most multiplies first */
  uint32_t count;
} te_function_counts;

/* False when out of memory. */
bool te_count_functions(const te_session *session, te_symbolizer *symbolizer, te_function_counts *counts);
void te_function_counts_free(te_function_counts *counts);

#endif
