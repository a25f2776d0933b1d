/* A module's symbols and DWARF. Built without libdw, it knows nothing. */
#ifndef TE_EXEC_PARENT_DEBUG_INFO_H
#define TE_EXEC_PARENT_DEBUG_INFO_H

#include "observe/record.h"

typedef struct te_debug_info te_debug_info;

typedef struct te_function {
  const char *name;    /* with its namespaces and classes, if the module has them */
  uint64_t definition; /* tells apart functions of one name; 0 if it is not known */
} te_function;

bool te_is_cxx_header(const char *file);

/* NULL if the file cannot be read. The other functions accept that. */
te_debug_info *te_debug_info_open(const char *path);
void te_debug_info_close(te_debug_info *info);

/* `address` is as the file has it. What is not known is empty or 0. The names last until the next call. */
te_location te_debug_info_locate(te_debug_info *info, uint64_t address);
te_function te_debug_info_function(te_debug_info *info, uint64_t address);
const char *te_debug_info_compiler(te_debug_info *info, uint64_t address);

#endif
