/* What the files that read DWARF share. It needs libdw. */
#ifndef TE_EXEC_PARENT_DEBUG_ENTRIES_H
#define TE_EXEC_PARENT_DEBUG_ENTRIES_H

#include "exec/parent/debug_info.h"
#include <dwarf.h>
#include <elfutils/libdwfl.h>

Dwfl_Module *te_debug_module(const te_debug_info *info);

/* The function whose own code holds an address. Its entries have addresses less `bias`. */
bool te_debug_function(const te_debug_info *info, uint64_t address, Dwarf_Die *function, Dwarf_Addr *bias);

#endif
