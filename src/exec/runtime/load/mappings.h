/* Asks the kernel how a page is mapped. */
#ifndef TE_EXEC_RUNTIME_LOAD_MAPPINGS_H
#define TE_EXEC_RUNTIME_LOAD_MAPPINGS_H

#include "exec/runtime/runtime.h"

typedef struct te_mapping {
  uint64_t start, end;
  uint32_t protection; /* PROT_ bits */
  bool shared;
} te_mapping;

/* False if nothing is there, or /proc cannot be read. */
bool te_find_mapping(uint64_t address, te_mapping *mapping);

#endif
