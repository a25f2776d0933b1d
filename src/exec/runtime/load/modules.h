/* The executables and libraries that are loaded. All of it needs the lock. */
#ifndef TE_EXEC_RUNTIME_LOAD_MODULES_H
#define TE_EXEC_RUNTIME_LOAD_MODULES_H

#include "exec/code/search.h"
#include "exec/runtime/runtime.h"
#include <elf.h>

/* A module's record outlives it, so translated code may keep a pointer to one. */
typedef struct te_module {
  struct te_module *next;
  const char *path, *name; /* the name is the last part of the path */
  uint64_t start, end;     /* of all its segments */
  uint64_t bias;           /* an address in memory, less that in the file */
  const Elf64_Phdr *segments;
  uint32_t segment_count;
  bool is_system;   /* the dynamic linker or the C library, which see the host's CPU */
  bool sees_target; /* its CPUID shows AVX-512 and the model, as well as AMX */
  bool reprotected; /* the program has changed the protection of its code */
  bool has_number;
  uint32_t number; /* in sites */
} te_module;

/* Records a module that has just been mapped, and intercepts its CPUID, XGETBV and system calls. */
te_module *te_module_add(const char *path, uint64_t bias, const Elf64_Phdr *segments, uint32_t count);

/* NULL for generated code. */
te_module *te_module_at(uint64_t address);

static inline bool te_is_code(const Elf64_Phdr *segment) {
  return segment->p_type == PT_LOAD && (segment->p_flags & (PF_R | PF_X)) == (PF_R | PF_X);
}

/* The first segment of a type, or NULL. */
const Elf64_Phdr *te_module_segment(const te_module *module, uint32_t type);

/* A search with only its place filled in. */
te_code_search te_module_code(const te_module *module, const Elf64_Phdr *segment);

/* The protection of a page of a module's code, if that is still as it was loaded. */
bool te_module_protection(uint64_t address, uint32_t *protection);

/* The program has unmapped or changed the pages from `start` up to `end`. */
void te_modules_changed(uint64_t start, uint64_t end, bool unmapped);

te_site te_site_at(uint64_t address);

/* te_module_at and te_site_at, for a caller without the lock. */
const te_module *te_find_module(uint64_t address);
te_site te_find_site(uint64_t address);

#endif
