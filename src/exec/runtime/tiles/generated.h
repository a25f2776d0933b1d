/* Tells the kernels in generated code apart, for the profile and for recordings. All of it needs the lock. */
#ifndef TE_EXEC_RUNTIME_TILES_GENERATED_H
#define TE_EXEC_RUNTIME_TILES_GENERATED_H

#include "exec/runtime/runtime.h"

typedef struct te_generated_kernel te_generated_kernel;

/* For an instruction outside every module, of the block that is being translated: the first site that was
 * seen of its kernel, which has the kernel's number. 0 once the numbers are used up. */
te_site te_generated_site(uint64_t pc);

/* Call once the block is translated. Its kernel, or NULL if none was asked for or found. */
te_generated_kernel *te_generated_end_block(void);

/* Whether all its code is as it was. If not, the same bytes of a block now belong to another kernel. */
bool te_generated_is_current(te_generated_kernel *kernel);

#endif
