/* The counts of a session, added up by function. */
#ifndef TE_EXEC_PARENT_FUNCTIONS_H
#define TE_EXEC_PARENT_FUNCTIONS_H

#include "exec/parent/places.h"

/* The names belong to the places. */
typedef struct te_function_count {
  const char *name, *module;
  uint64_t instructions, multiplies, macs;
} te_function_count;

typedef struct te_function_counts {
  te_function_count *items; /* the most multiplies first; the caller frees them */
  uint32_t count;
} te_function_counts;

/* False when out of memory. */
bool te_count_functions(const te_session *session, te_places *places, te_function_counts *counts);

#endif
