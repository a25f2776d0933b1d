/* Where a module's variables lie. Built without libdw, or given no `info`, it knows of none. */
#ifndef TE_EXEC_PARENT_VARIABLES_H
#define TE_EXEC_PARENT_VARIABLES_H

#include "exec/parent/debug_info.h"
#include "exec/shared/variables.h"

/* The variable that holds an address, or the room round it. */
te_static_variable te_static_variable_at(te_debug_info *info, uint64_t address);

/* The same for a negative offset from FS, in an executable. */
te_static_variable te_thread_variable_at(te_debug_info *info, uint64_t offset);

/* The frame at an instruction, with the arrays and structs that are in scope there. */
void te_describe_frame(te_debug_info *info, uint64_t address, te_variables_answer *answer);

#endif
