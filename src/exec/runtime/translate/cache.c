/* Finds, checks, links and withdraws translated blocks. */
#include "exec/runtime/translate/cache.h"
#include "exec/runtime/load/modules.h"
#include "exec/runtime/tiles/generated.h"
#include "exec/runtime/translate/lifetime.h"
#include "exec/runtime/translate/patch.h"
#include "exec/runtime/translate/translate.h"
#include <string.h>

static bool source_is_unchanged(const te_block *block) {
  static uint8_t current[TE_MAX_SOURCE];
  return te_read_code(block->pc, current, block->source_size) == block->source_size &&
         memcmp(current, block->source, block->source_size) == 0 &&
         (!block->kernel || te_generated_is_current(block->kernel));
}

static bool warm_pages(const te_block *block, uint64_t stack_pointer) {
  te_code_page *first = te_page_at(block->pc, true),
               *last = te_page_at(block->pc + block->source_size - 1, true);
  const bool trusted = te_page_warm(first, stack_pointer);
  return (last == first || te_page_warm(last, stack_pointer)) && trusted;
}

/* A module's block is kept, since a copy of its patch may still lead there. */
static void drop_block(te_patch_point *point, bool follow, bool changed) {
  te_block *block = point->blocks[follow];
  if (!block) return;
  point->blocks[follow] = NULL;
  if (!follow && changed) te_unpatch_jump(point);
  if (changed && te_module_at(point->address))
    te_block_set_live(block, false);
  else
    te_block_retire(block, changed);
}

/* Code that is rewritten need never be entered at the same addresses again. */
static void drop_stale_blocks(te_code_page *page) {
  if (page->trusted || page->point_count < 2 * page->points_kept + 8) return;
  for (te_patch_point **link = &page->points; *link;) {
    te_patch_point *point = *link;
    for (uint32_t follow = 0; follow < 2; follow++)
      if (point->blocks[follow] && !source_is_unchanged(point->blocks[follow]))
        drop_block(point, follow, true);
    if (point->blocks[0] || point->blocks[1] || point->patched)
      link = &point->next;
    else
      te_patch_point_free(page, link);
  }
  page->points_kept = page->point_count;
}

/* The source is compared after its pages have been guarded. */
static te_block *find_block(uint64_t pc, bool follow, uint64_t stack_pointer) {
  te_patch_point *point = te_patch_point_at(pc, false);
  te_block *block = point ? point->blocks[follow] : NULL;
  if (block && block->live) return block;
  for (bool fresh = false;; fresh = true) {
    const bool trusted = block && warm_pages(block, stack_pointer);
    if (block && source_is_unchanged(block)) {
      te_block_set_live(block, trusted);
      return block;
    }
    if (fresh) return block;
    if (point) drop_block(point, follow, true);
    block = te_translate(pc, follow);
    if (!block) return NULL;
    drop_stale_blocks(te_page_at(pc, true));
    te_patch_point_at(pc, true)->blocks[follow] = block;
  }
}

te_block *te_cache_find(const te_exec_thread *thread, uint64_t pc, bool follow) {
  te_block *block = te_is_own_code(pc) ? NULL : find_block(pc, follow, thread->frame.registers[TE_RSP]);
  if (!block && follow) te_companion_untranslated(pc);
  return block;
}

/* A block that starts in the page before may end in this one. */
static void withdraw_page(te_code_page *page, bool still_mapped) {
  const uint64_t address = page->node.address;
  const te_code_page *const pages[] = {te_page_at(address - TE_PAGE_BYTES, false), page};
  for (uint32_t i = 0; i < 2; i++) {
    for (te_patch_point *point = pages[i] ? pages[i]->points : NULL; point; point = point->next) {
      for (uint32_t follow = 0; follow < 2; follow++) {
        te_block *block = point->blocks[follow];
        if (!block || block->pc + block->source_size <= address) continue;
        te_block_set_live(block, false);
        if (!follow && (still_mapped || pages[i] != page)) te_unpatch_jump(point);
      }
    }
  }
  if (still_mapped) te_page_distrust(page);
  page->trusted = false;
}

void te_cache_withdraw(uint64_t start, uint64_t end) {
  for (te_code_page *page = te_page_from(start); page && page->node.address < end;
       page = te_page_from(page->node.address + 1))
    withdraw_page(page, true);
}

void te_cache_forget(uint64_t start, uint64_t end) {
  for (te_code_page *page; (page = te_page_from(start)) != NULL && page->node.address < end;) {
    start = page->node.address + 1;
    withdraw_page(page, false);
    if (te_module_at(page->node.address)) continue;
    for (; page->points; te_patch_point_free(page, &page->points))
      for (uint32_t follow = 0; follow < 2; follow++) drop_block(page->points, follow, false);
    te_page_free(page);
  }
}

bool te_cache_unguard(uint64_t start, uint64_t end) {
  bool any = false;
  if (!te_pages_were_guarded) return false;
  te_lock();
  for (te_code_page *page = te_page_from(te_page_of(start)); page && page->node.address < end;
       page = te_page_from(page->node.address + 1)) {
    any |= page->guarded;
    if (page->guarded) withdraw_page(page, true);
  }
  te_unlock();
  return any;
}

void te_resume_at(te_exec_thread *thread, uint64_t pc) {
  thread->resume = pc;
  if (!te_companion_must_follow(thread)) return;
  te_lock();
  const te_block *block = te_cache_find(thread, pc, true);
  te_unlock();
  if (block) thread->resume = te_address(block->entry);
}

/* Without `follow` it is always right to go on natively, so that answer needs no probe and is never
 * withdrawn. */
static void enter_indirectly(te_exec_thread *thread, const te_gate_call *call) {
  const uint64_t pc = thread->scratch.target;
  const uint8_t **entry = &thread->lookup[call->follow][pc % TE_LOOKUP_ENTRIES];
  te_lock();
  te_free_retired_blocks();
  const te_block *block = te_cache_find(thread, pc, call->follow);
  if (block && block->probe)
    *entry = block->probe;
  else if (!call->follow)
    *entry = te_pointer(TE_RUN_NATIVELY);
  te_unlock();
  thread->resume = block ? te_address(block->entry) : pc;
}

const te_gate_call te_indirect_call = {.function = enter_indirectly, .follow = true},
                   te_unfollowed_call = {.function = enter_indirectly};

void te_resolve_link(te_exec_thread *thread, const te_gate_call *call) {
  te_link *link = (te_link *)call;
  te_lock();
  te_block *block =
      te_runtime.options.gdb && !call->follow ? NULL : te_cache_find(thread, call->pc, call->follow);
  const uint64_t target = block ? te_address(block->entry) : call->pc;
  const bool lasting = block ? block->live : !call->follow;
  if (lasting && *link->far == call->here) {
    const int64_t distance = (int64_t)(target - te_address(link->displacement + 4));
    *link->far = target;
    if (distance == (int32_t)distance) te_set_displacement(link->displacement, target);
    if (block) te_block_link(block, link);
  }
  te_unlock();
  thread->resume = target;
}
