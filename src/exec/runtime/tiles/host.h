/* Keeps the machine's tile configuration in step with the CPU's own, on a host that has AMX.
 *
 * The runtime never asks the kernel for the permission, so instructions on tile data trap there as anywhere.
 * LDTILECFG, STTILECFG and TILERELEASE do not. In a module they are replaced as it is loaded, but in
 * generated code they run on the CPU. So the CPU holds a marked copy of the machine's configuration, which
 * Linux carries across signals and clones by the same rules, and anything else found there is the program's
 * doing. */
#ifndef TE_EXEC_RUNTIME_TILES_HOST_H
#define TE_EXEC_RUNTIME_TILES_HOST_H

#include "exec/runtime/thread.h"

/* Before tile instructions: repeats on the machine what generated code has done to the CPU. */
void te_host_tiles_adopt(te_exec_thread *thread);

/* After the machine's configuration has been loaded or released. */
void te_host_tiles_mirror(const te_exec_thread *thread);

#endif
