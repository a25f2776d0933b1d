/* The memory of a block, from its translation until it is freed. All of it needs the lock.
 *
 * A block whose source is gone is retired: nothing leads into it any more. It is freed some time later, when
 * no thread that was running it can still be there. */
#ifndef TE_EXEC_RUNTIME_TRANSLATE_LIFETIME_H
#define TE_EXEC_RUNTIME_TRANSLATE_LIFETIME_H

#include "exec/runtime/translate/cache.h"

/* Starts a block. Until the next one, te_block_allocate gives zeroed memory that is freed with it. */
te_block *te_block_create(uint64_t pc);
void *te_block_allocate(size_t size);

/* Of a block that no thread has entered. */
void te_block_free(te_block *block);

void te_block_set_live(te_block *block, bool live);
void te_block_link(te_block *block, te_link *link);

/* `changed` says that its source was rewritten, as opposed to unmapped, so that a thread may rightly be in
 * it. */
void te_block_retire(te_block *block, bool changed);

/* The calling thread must be in no block. */
void te_free_retired_blocks(void);

#endif
