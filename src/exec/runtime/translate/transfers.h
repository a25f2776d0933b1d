/* Host code for jumps, calls and returns. A call pushes the program's own return address, so that unwinders
 * and native code see the stack that they expect. */
#ifndef TE_EXEC_RUNTIME_TRANSLATE_TRANSFERS_H
#define TE_EXEC_RUNTIME_TRANSLATE_TRANSFERS_H

#include "exec/runtime/translate/plan.h"

/* The direct jumps of a block, which get their destinations at its end. */
typedef struct te_exits {
  uint32_t count;
  struct te_exit_jump {
    uint8_t *displacement;
    uint64_t target;
    bool follow;
  } jumps[TE_MAX_BLOCK_INSTRUCTIONS + 1];
} te_exits;

void te_emit_transfer(te_emitter *emitter, te_exits *exits, const te_item *item);
void te_emit_jump(te_emitter *emitter, te_exits *exits, uint64_t target, bool follow);
void te_emit_exits(te_emitter *emitter, const te_exits *exits, te_plan *plan, te_block *block);

/* Sets block->probe and block->key. The block's entry must come next. */
void te_emit_probe(te_emitter *emitter, te_block *block, bool follow);

#endif
