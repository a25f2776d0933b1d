/* Gathers a block's instructions into batches. */
#include "exec/runtime/translate/batch.h"
#include "exec/runtime/tiles/tiles.h"
#include "exec/runtime/translate/lifetime.h"

static bool is_ordinary_step(const te_item *item) {
  const bool is_plain =
      item->treatment == TE_TREAT_COPY ||
      (item->treatment == TE_TREAT_REWRITE && item->instruction.rewrite.kind == TE_REWRITE_PLAIN);
  return is_plain && te_ordinary_of(&item->instruction).action != TE_ORDINARY_NONE;
}

/* Where `branch` goes, if it is conditional and only ordinary steps lie between there and `first`; or NULL.
 */
static const te_item *loop_head(const te_item *items, const te_item *first, const te_item *branch) {
  if (branch->treatment != TE_TREAT_TRANSFER || branch->instruction.flow != TE_FLOW_BRANCH) return NULL;
  const te_item *head = first;
  while (head->instruction.pc != branch->instruction.target)
    if (head == items || !is_ordinary_step(--head)) return NULL;
  return head->follow == branch->follow_after ? head : NULL;
}

/* A batch starts with a tile instruction even in a loop, so that a step that faults can be left to the host.
 */
uint32_t te_emit_batch(te_emitter *emitter, const te_item *items, const te_item *first, const te_item *end) {
  const te_item *last_tile = first, *after = first + 1;
  for (; after < end && !after->is_label; after++) {
    if (after->treatment == TE_TREAT_TILE)
      last_tile = after;
    else if (!is_ordinary_step(after))
      break;
  }
  const te_item *head = after < end ? loop_head(items, first, after) : NULL;
  const uint32_t count = (uint32_t)((head ? after : last_tile + 1) - first),
                 head_count = head ? (uint32_t)(first - head) : 0;
  te_tile_batch *batch = te_block_allocate(sizeof *batch + (count + head_count) * sizeof(te_tile_step));
  *batch = (te_tile_batch){.call = {.function = te_run_tile_batch, .pc = first->instruction.pc},
                           .count = count,
                           .head_count = head_count,
                           .is_loop = head != NULL,
                           .condition = head ? after->instruction.decoded.opcode & 0x0F : 0};
  for (uint32_t i = 0; i < count; i++) te_make_tile_step(&batch->steps[i], &first[i].instruction);
  for (uint32_t i = 0; i < head_count; i++) te_make_tile_step(&batch->steps[count + i], &head[i].instruction);
  te_emit_call(emitter, &batch->call);
  return count;
}
