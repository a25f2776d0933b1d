/* The memory of a block, from its translation until it is freed. */
#include "exec/runtime/translate/lifetime.h"
#include "exec/runtime/translate/arena.h"
#include "exec/runtime/translate/patch.h"

/* A block is a short straight run, so a thread leaves it soon unless it sleeps in a system call or is
 * stopped. The seconds count only for code that was rewritten beside other threads. */
enum { KEPT_BLOCKS = 256, KEPT_SECONDS = 2 };

struct te_block_part {
  struct te_block_part *next;
  size_t size;
};

static te_block *newest, *retired, **retired_end = &retired;
static uint32_t retired_count;

te_block *te_block_create(uint64_t pc) {
  newest = te_allocate(sizeof *newest);
  newest->pc = pc;
  return newest;
}

void *te_block_allocate(size_t size) {
  struct te_block_part *part = te_allocate(sizeof *part + size);
  *part = (struct te_block_part){newest->parts, sizeof *part + size};
  newest->parts = part;
  return part + 1;
}

static void leave_list(te_link *link) {
  if (!link->before) return;
  *link->before = link->next;
  if (link->next) link->next->before = link->before;
  link->before = NULL;
}

void te_block_link(te_block *block, te_link *link) {
  link->next = block->incoming;
  if (link->next) link->next->before = &link->next;
  link->before = &block->incoming;
  block->incoming = link;
}

void te_block_set_live(te_block *block, bool live) {
  block->live = live;
  /* The probe adds the key to its target and enters on zero. With ~pc the sum is -1 for the block's own
   * address. */
  if (block->key) *block->key = live ? -block->pc : ~block->pc;
  while (!live && block->incoming) {
    te_link *link = block->incoming;
    *link->far = link->call.here;
    te_set_displacement(link->displacement, te_address(link->stub));
    leave_list(link);
  }
}

void te_block_free(te_block *block) {
  for (te_link *link = block->outgoing; link; link = link->sibling) leave_list(link);
  if (block->slot) te_arena_free(block->slot);
  while (block->parts) {
    struct te_block_part *part = block->parts;
    block->parts = part->next;
    te_release(part, part->size);
  }
  te_release(block, sizeof *block);
}

static uint64_t seconds(void) {
  struct timespec now = {0};
  TE_SYSTEM(clock_gettime, CLOCK_MONOTONIC_COARSE, te_address(&now));
  return (uint64_t)now.tv_sec;
}

void te_block_retire(te_block *block, bool changed) {
  te_block_set_live(block, false);
  for (te_exec_thread *thread = block->probe ? te_threads() : NULL; thread; thread = thread->next)
    for (uint32_t follow = 0; follow < 2; follow++)
      if (thread->lookup[follow][block->pc % TE_LOOKUP_ENTRIES] == block->probe)
        thread->lookup[follow][block->pc % TE_LOOKUP_ENTRIES] = NULL;
  if (changed && te_has_threads()) {
    if (block->may_sleep) return;
    block->kept_until = seconds() + KEPT_SECONDS;
  }
  *retired_end = block;
  retired_end = &block->next_retired;
  retired_count++;
}

void te_free_retired_blocks(void) {
  for (; retired_count > KEPT_BLOCKS && (!retired->kept_until || retired->kept_until < seconds());
       retired_count--) {
    te_block *block = retired;
    retired = block->next_retired;
    te_block_free(block);
  }
}
