/* Gathers neighbouring tile instructions, and the ordinary ones between them, into one call through the gate.
 */
#ifndef TE_EXEC_RUNTIME_TRANSLATE_BATCH_H
#define TE_EXEC_RUNTIME_TRANSLATE_BATCH_H

#include "exec/runtime/translate/plan.h"

/* `first` is a tile instruction among the block's items. Returns how many of them the batch has taken. */
uint32_t te_emit_batch(te_emitter *emitter, const te_item *items, const te_item *first, const te_item *end);

#endif
