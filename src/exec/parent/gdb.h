/* The parent's side of --gdb: the command that starts gdb in the program's place. */
#ifndef TE_EXEC_PARENT_GDB_H
#define TE_EXEC_PARENT_GDB_H

#include "exec/parent/parent.h"
#include "exec/shared/invocation.h"

/* The arguments of a shell that runs gdb, in one allocation; NULL on failure. gdb starts the program at
 * `path` through the loader. */
char **te_gdb_command(const te_exec_request *request, const char *path, const te_loader *loader,
                      te_error *error);

#endif
