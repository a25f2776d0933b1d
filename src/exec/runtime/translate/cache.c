/* Finds, checks, links and withdraws translated blocks. */
#include "exec/runtime/translate/cache.h"
#include "exec/runtime/gdb.h"
#include "exec/runtime/linux/signals.h"
#include "exec/runtime/translate/arena.h"
#include "exec/runtime/translate/pages.h"
#include "exec/runtime/translate/translate.h"
#include <string.h>

static bool source_is_unchanged(const te_block *block) {
  static uint8_t current[TE_MAX_SOURCE];
  return te_read_code(block->pc, current, block->source_size) == block->source_size &&
         memcmp(current, block->source, block->source_size) == 0;
}

static void set_live(te_block *block, bool live) {
  block->live = live;
  /* The probe adds the key to its target and enters on zero. With ~pc the sum is -1 for the block's own
   * address. */
  if (block->key) *block->key = live ? -block->pc : ~block->pc;
  for (; !live && block->incoming; block->incoming = block->incoming->next) {
    const te_link *link = block->incoming;
    *link->far = link->call.here;
    te_set_displacement(link->displacement, te_address(link->stub));
  }
}

static bool warm_pages(const te_block *block, uint64_t stack_pointer) {
  te_code_page *first = te_page_at(block->pc, true),
               *last = te_page_at(block->pc + block->source_size - 1, true);
  const bool trusted = te_page_warm(first, stack_pointer);
  return (last == first || te_page_warm(last, stack_pointer)) && trusted;
}

/* NULL if the code there is best run natively. The source is compared after its pages have been guarded. */
static te_block *find_block(uint64_t pc, bool follow, uint64_t stack_pointer) {
  te_patch_point *point = te_patch_point_at(pc, false);
  te_block *block = point ? point->blocks[follow] : NULL;
  if (block && block->live) return block;
  for (bool fresh = false;; fresh = true) {
    const bool trusted = block && warm_pages(block, stack_pointer);
    if (block && source_is_unchanged(block)) {
      set_live(block, trusted);
      return block;
    }
    if (fresh) return block;
    block = te_translate(pc, follow);
    if (block || point) te_patch_point_at(pc, true)->blocks[follow] = block;
  }
}

static te_block *find_for(const te_exec_thread *thread, uint64_t pc, bool follow) {
  const bool can = !follow || te_companion_can_follow(pc);
  te_block *block = can ? find_block(pc, follow, thread->frame.registers[TE_RSP]) : NULL;
  if (!block && follow) te_companion_untranslated(pc);
  return block;
}

static bool patch(const te_block *block) {
  if (!block || !block->live || block->first_length < TE_JUMP_BYTES - 1) return false;
  te_patch_point *point = te_patch_point_at(block->pc, true);
  if (block->first_length >= TE_JUMP_BYTES)
    te_patch_jump(point, block->entry);
  else
    te_patch_short_jump(point, block->entry);
  return point->jumps;
}

void te_cache_plant(uint64_t address, te_sensitive_kind kind, uint64_t detour) {
  te_patch_point *point = te_patch_point_at(address, true);
  point->detour = detour;
  te_patch_trap(point, kind);
}

void te_cache_detour(uint64_t address) {
  te_patch_point_at(address, true)->is_detour = true;
  patch(find_block(address, false, 0));
}

bool te_cache_overlaps(uint64_t start, uint64_t end) {
  const te_code_page *page = te_page_from(te_page_of(start));
  return page && page->address < end;
}

/* The page before is searched too, since a block that starts there may end in this one. */
static void withdraw_page(te_code_page *page, bool still_mapped) {
  const te_code_page *const pages[] = {te_page_at(page->address - TE_PAGE_BYTES, false), page};
  for (uint32_t i = 0; i < 2; i++) {
    for (te_patch_point *point = pages[i] ? pages[i]->points : NULL; point; point = point->next) {
      for (uint32_t follow = 0; follow < 2; follow++) {
        te_block *block = point->blocks[follow];
        if (!block || block->pc + block->source_size <= page->address) continue;
        set_live(block, false);
        if (!follow && (still_mapped || pages[i] != page)) te_unpatch_jump(point);
      }
    }
  }
  if (!still_mapped) *page = (te_code_page){.address = page->address};
  te_page_distrust(page);
}

void te_cache_withdraw(uint64_t start, uint64_t end, bool still_mapped) {
  for (te_code_page *page = te_page_from(te_page_of(start)); page && page->address < end;
       page = te_page_from(page->address + 1))
    withdraw_page(page, still_mapped);
}

bool te_cache_unguard(uint64_t address) {
  te_lock();
  te_code_page *page = te_page_at(address, false);
  const bool guarded = page && page->guarded;
  if (guarded) withdraw_page(page, true);
  te_unlock();
  return guarded;
}

uint64_t te_cache_resume(const te_exec_thread *thread, uint64_t pc, bool follow) {
  if (!follow) return pc;
  te_lock();
  const te_block *block = find_for(thread, pc, true);
  te_unlock();
  return block ? te_address(block->entry) : pc;
}

static void enter_at_trap(te_exec_thread *thread, const te_gate_call *call) {
  (void)call;
  const uint64_t pc = thread->scratch.target;
  te_lock();
  const te_block *block = find_for(thread, pc, false);
  const te_patch_point *point = te_patch_point_at(pc, false);
  if (!block) te_companion_untranslated(pc);
  patch(block);
  if (point && point->detour) te_cache_detour(point->detour);
  te_unlock();
  thread->resume = block ? te_gdb_way_to(pc, te_address(block->entry)) : pc;
  if (!block && !te_signal_worth_retrying(thread, pc)) te_raise_undefined(thread, pc, false, ILL_ILLOPN);
}

static void enter_indirectly(te_exec_thread *thread, const te_gate_call *call) {
  (void)call;
  const uint64_t pc = thread->scratch.target;
  te_lock();
  const te_block *block = find_for(thread, pc, true);
  te_unlock();
  if (block) thread->lookup[pc % TE_LOOKUP_ENTRIES] = block->probe;
  thread->resume = block ? te_address(block->entry) : pc;
}

const te_gate_call te_trap_call = {.function = enter_at_trap},
                   te_indirect_call = {.function = enter_indirectly};

void te_resolve_link(te_exec_thread *thread, const te_gate_call *call) {
  te_link *link = (te_link *)call;
  te_lock();
  te_block *block = te_runtime.options.gdb && !call->follow ? NULL : find_for(thread, call->pc, call->follow);
  const uint64_t target = block ? te_address(block->entry) : call->pc;
  const bool lasting = block ? block->live : !call->follow;
  if (lasting && *link->far == call->here) {
    const int64_t distance = (int64_t)(target - te_address(link->displacement + 4));
    *link->far = target;
    if (distance == (int32_t)distance) te_set_displacement(link->displacement, target);
    if (block) {
      link->next = block->incoming;
      block->incoming = link;
    }
  }
  te_unlock();
  thread->resume = target;
}
