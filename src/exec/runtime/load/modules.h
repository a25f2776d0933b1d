/* The executables and libraries that are mapped. All of it needs the lock. */
#ifndef TE_EXEC_RUNTIME_LOAD_MODULES_H
#define TE_EXEC_RUNTIME_LOAD_MODULES_H

#include "exec/runtime/runtime.h"

/* A module's record outlives it, so translated code may keep a pointer to one. */
typedef struct te_module {
  struct te_module *next;
  const char *path, *name; /* the name is the last part of the path */
  uint64_t start, end;     /* of all its segments */
  uint64_t bias;           /* an address in memory, less that in the file */
  bool is_system;          /* the dynamic linker or the C library, which see the host's CPU */
  bool sees_target;        /* its CPUID shows AVX-512 and the model, as well as AMX */
  bool is_go;              /* it has a heap that malloc knows nothing of */
  bool has_number;
  uint32_t number; /* in sites */
} te_module;

/* A file that has been mapped executable. `name` is a path that it may have been opened by. */
typedef struct te_code_mapping {
  uint64_t start, end, offset;
  int32_t file;
  const char *name;
} te_code_mapping;

/* Records the module, and intercepts its sensitive instructions. False unless it is an ELF file's code. */
bool te_module_add(const te_code_mapping *mapping);

/* NULL for generated code. */
te_module *te_module_at(uint64_t address);

/* Drops the modules that lie wholly in these addresses. */
void te_modules_unmapped(uint64_t start, uint64_t end);

te_site te_site_at(uint64_t address);

/* te_module_at and te_site_at, for a caller without the lock. */
const te_module *te_find_module(uint64_t address);
te_site te_find_site(uint64_t address);

#endif
