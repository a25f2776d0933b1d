/* Puts right what the dynamic linker gets wrong for having an auditor, or for seeing the host's CPU. */
#ifndef TE_EXEC_RUNTIME_LOAD_LOADER_H
#define TE_EXEC_RUNTIME_LOAD_LOADER_H

#include "exec/runtime/load/modules.h"

/* Also makes AT_MINSIGSTKSZ and sysconf's signal stack sizes allow for tile state, and shows AMX in
 * <sys/platform/x86.h>. */
void te_loader_start(char **argv, char **environment);

const char *te_loader_program_name(void);

/* With an auditor, the size of static thread-local storage is fixed before the program's libraries are known,
 * and ThreadSanitizer's or jemalloc's does not fit. Call this for each of them: if need be, it starts the
 * program again with more. None of its code has run yet. */
void te_loader_make_room_for_tls(const te_module *module, const Elf64_Dyn *dynamic);

#endif
