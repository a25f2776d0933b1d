/* A module's symbols and DWARF. Built without libdw, it knows nothing. */
#ifndef TE_EXEC_PARENT_DEBUG_INFO_H
#define TE_EXEC_PARENT_DEBUG_INFO_H

#include "observe/record.h"

typedef struct te_debug_info te_debug_info;

/* What is known of an address; the rest is empty or 0. */
typedef struct te_code_place {
  te_location location;
  const char *function; /* with its namespaces and classes, if the module has them */
  uint64_t definition;  /* tells apart functions of one name */
  const char *compiler; /* its name, version and options */
} te_code_place;

bool te_is_cxx_header(const char *file);

/* NULL if the file cannot be read. The other functions accept that. */
te_debug_info *te_debug_info_open(const char *path);
void te_debug_info_close(te_debug_info *info);

/* `address` is as the file has it. The names last until the next call. */
te_code_place te_debug_info_at(te_debug_info *info, uint64_t address);

#endif
