/* Translates a block (cache.h). */
#ifndef TE_EXEC_RUNTIME_TRANSLATE_TRANSLATE_H
#define TE_EXEC_RUNTIME_TRANSLATE_TRANSLATE_H

#include "exec/runtime/translate/arena.h"
#include "exec/runtime/translate/cache.h"

enum { TE_MAX_SOURCE = TE_MAX_BLOCK_INSTRUCTIONS * TE_X86_MAX_LENGTH };

/* NULL if there is nothing to emulate there, or nothing that decodes. The block is not live yet. Needs the
 * lock.
 */
te_block *te_translate(uint64_t pc, bool follow);

#endif
