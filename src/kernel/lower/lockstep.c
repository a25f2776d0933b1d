/* Finds a function's loops, lays its blocks out, and makes lanes wait for each other at the heads of loops.
 */
#include "kernel/lower/lockstep.h"
#include "kernel/run/hooks.h"

struct te_lockstep_block {
  LLVMBasicBlockRef handle;
  te_lockstep_block *outer; /* the head of the innermost loop that it is in, and does not head itself */
  uint32_t place, size;     /* the head of a loop stands for all its blocks, which follow it */
  uint32_t filled;          /* how many of those have their places */
  bool heads_loop;

  /* Of a loop, as far as it has been lowered: */
  uint32_t reach; /* the furthest place in it that a branch goes to */
  bool may_lap;   /* a lane could come to a collective a turn before another */
};

static te_lockstep_block *block_of(const te_lockstep *flow, LLVMBasicBlockRef handle) {
  return te_map_get(&flow->by_handle, (uintptr_t)handle).pointer;
}

typedef struct visit {
  LLVMBasicBlockRef handle;
  unsigned left; /* successors */
} visit;

static visit visit_of(LLVMBasicBlockRef handle) {
  return (visit){handle, LLVMGetNumSuccessors(LLVMGetBasicBlockTerminator(handle))};
}

/* In reverse post-order, where the first of two successors comes first, as it does in the source. */
static bool list_blocks(te_lockstep *flow, LLVMValueRef function) {
  const uint32_t all = LLVMCountBasicBlocks(function);
  visit *path = malloc(all * sizeof *path);
  te_lockstep_block *blocks = flow->blocks = calloc(all, sizeof *blocks);
  bool listed = path && blocks;
  uint32_t depth = 0;
  if (listed) path[depth++] = visit_of(LLVMGetEntryBasicBlock(function));
  while (listed && depth) {
    visit *last = &path[depth - 1];
    if (!last->left) {
      blocks[all - ++flow->count].handle = path[--depth].handle;
      continue;
    }
    LLVMBasicBlockRef next = LLVMGetSuccessor(LLVMGetBasicBlockTerminator(last->handle), --last->left);
    if (block_of(flow, next)) continue;
    listed = te_map_put(&flow->by_handle, (uintptr_t)next, (te_map_value){.pointer = blocks});
    path[depth++] = visit_of(next);
  }
  free(path);
  if (listed) memmove(blocks, blocks + all - flow->count, flow->count * sizeof *blocks);
  for (te_lockstep_block *block = blocks; listed && block < blocks + flow->count; block++)
    listed = te_map_put(&flow->by_handle, (uintptr_t)block->handle, (te_map_value){.pointer = block});
  return listed;
}

/* A loop is all that leads back to its head without passing it. Inner ones have been found already. */
static void find_loop(const te_lockstep *flow, te_lockstep_block *head, uint32_t *pending) {
  uint32_t count = 0;
  for (pending[count++] = (uint32_t)(head - flow->blocks); count;) {
    LLVMValueRef target = LLVMBasicBlockAsValue(flow->blocks[pending[--count]].handle);
    for (LLVMUseRef use = LLVMGetFirstUse(target); use; use = LLVMGetNextUse(use)) {
      LLVMValueRef branch = LLVMIsAInstruction(LLVMGetUser(use));
      te_lockstep_block *source = branch ? block_of(flow, LLVMGetInstructionParent(branch)) : NULL;
      if (!source || source < head) continue;
      head->heads_loop = true;
      while (source->outer) source = source->outer;
      if (source == head) continue;
      source->outer = head;
      head->size += source->size;
      pending[count++] = (uint32_t)(source - flow->blocks);
    }
  }
}

bool te_lockstep_open(te_lockstep *flow, LLVMValueRef function) {
  if (!list_blocks(flow, function)) return false;
  uint32_t *numbers = calloc(flow->count + 1, sizeof *numbers);
  if (!numbers) return false;
  for (uint32_t i = flow->count; i-- > 0;) {
    flow->blocks[i].size = flow->blocks[i].filled = 1;
    find_loop(flow, &flow->blocks[i], numbers);
  }
  te_lockstep_block whole = {0};
  for (uint32_t i = 0; i < flow->count; i++) {
    te_lockstep_block *block = &flow->blocks[i], *holder = block->outer ? block->outer : &whole;
    block->place = holder->place + holder->filled;
    holder->filled += block->size;
    numbers[block->place] = i;
  }
  for (uint32_t i = 1; i < flow->count; i++)
    LLVMMoveBasicBlockAfter(flow->blocks[numbers[i]].handle, flow->blocks[numbers[i - 1]].handle);
  free(numbers);
  return true;
}

void te_lockstep_free(te_lockstep *flow) {
  free(flow->blocks);
  te_map_free(&flow->by_handle);
  *flow = (te_lockstep){0};
}

/* Its call site counts as the last of the loop, and so as earlier than all that follow the loop. */
static void wait_at_head(te_ir *ir, const te_lockstep_block *head) {
  LLVMValueRef first = LLVMGetFirstInstruction(head->handle);
  while (LLVMIsAPHINode(first)) first = LLVMGetNextInstruction(first);
  LLVMPositionBuilderBefore(ir->builder, first);
  LLVMValueRef arguments[] = {te_ir_call_site(ir, first, (te_call_site){.scope = TE_SCOPE_ACTIVE_LANES}),
                              LLVMConstNull(ir->pointer)};
  te_ir_hook(ir, (te_host_fn *)te_item_waits, ir->void_type, 2, arguments);
}

/* A collective that every turn of its own loop comes to holds the lanes together itself. */
void te_lockstep_leave(te_lockstep *flow, te_ir *ir, LLVMBasicBlockRef handle, bool meets) {
  te_lockstep_block *block = block_of(flow, handle);
  if (!block) return;
  te_lockstep_block *innermost = block->heads_loop ? block : block->outer;
  LLVMValueRef branch = LLVMGetBasicBlockTerminator(handle);
  for (te_lockstep_block *loop = innermost; loop; loop = loop->outer) {
    const uint32_t end = loop->place + loop->size;
    loop->may_lap |= meets && (loop != innermost || loop->reach > block->place);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++) {
      const uint32_t next = block_of(flow, LLVMGetSuccessor(branch, i))->place;
      if (next == loop->place) loop->reach = end;
      if (next < end && next > loop->reach) loop->reach = next;
    }
    if (loop->may_lap && block->place + 1 == end) wait_at_head(ir, loop);
  }
}
