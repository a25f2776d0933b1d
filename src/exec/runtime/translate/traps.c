/* What the runtime does about a fault in the program's own code that it may have arranged itself. */
#include "exec/runtime/cpu/undefined.h"
#include "exec/runtime/gdb.h"
#include "exec/runtime/linux/signals.h"
#include "exec/runtime/load/modules.h"
#include "exec/runtime/translate/detour.h"
#include "exec/runtime/translate/lifetime.h"
#include "exec/runtime/translate/screen.h"

enum { TRAPS_BEFORE_DETOUR = 4 }; /* which costs as much as they do */

/* A breakpoint in the bytes that a short jump borrows would send it astray. */
static void patch(const te_block *block) {
  if (!block || !block->live || block->first_length < TE_SHORTEST_PATCHED) return;
  te_patch_point *point = te_patch_point_at(block->pc, true);
  if (block->first_length >= TE_JUMP_BYTES)
    te_patch_jump(point, block->entry);
  else if (!te_runtime.options.gdb)
    te_patch_short_jump(point, block->first_length, block->entry);
}

/* For a short instruction that is left without a trampoline. It is tried once. */
static void patch_through_padding(const te_block *block) {
  te_patch_point *point = te_patch_point_at(block->pc, true);
  if (!point->hemmed_in || point->patched || !block->live || point->traps++ || !te_module_at(block->pc))
    return;
  const uint64_t padding = te_find_padding(block->pc);
  if (padding) te_patch_hop(point, padding, block->entry);
}

/* Only a module's code gets one, since only its blocks are never freed under a jump in padding. */
static void make_detour(const te_exec_thread *thread, const te_block *call) {
  te_patch_point *point = te_patch_point_at(call->pc, true);
  if (!call->live || ++point->traps % TRAPS_BEFORE_DETOUR || !te_module_at(call->pc)) return;
  const bool is_first = point->traps == TRAPS_BEFORE_DETOUR && !te_runtime.options.gdb;
  const uint64_t move = is_first ? te_find_number_move(call->pc, thread->frame.registers[TE_RAX]) : 0;
  if (move) {
    patch(te_cache_find(thread, move, false));
  } else if (point->traps <= 2 * TRAPS_BEFORE_DETOUR) {
    const uint64_t padding = te_find_padding(call->pc);
    if (padding) te_patch_hop(point, padding, call->entry);
  }
}

static void pass_on(te_exec_thread *thread, uint64_t pc, uint64_t address) {
  if (te_signal_worth_retrying(thread, address))
    te_resume_at(thread, pc);
  else if (thread->signals.trapped.info.si_signo == SIGILL)
    te_refuse_instruction(thread, pc);
  else
    te_raise_fault(thread, pc, &thread->signals.trapped);
}

/* XGETBV and a short XSAVE keep their planted byte: they are rare, and the program may copy them. */
static void enter_at_trap(te_exec_thread *thread, const te_gate_call *call) {
  (void)call;
  const uint64_t pc = thread->resume;
  te_lock();
  te_free_retired_blocks();
  const te_block *block = te_cache_find(thread, pc, false);
  if (block && block->starts_with_syscall) {
    make_detour(thread, block);
  } else if (block && (!block->starts_sensitive || block->first_length > TE_SHORTEST_PATCHED)) {
    patch(block);
    patch_through_padding(block);
  }
  te_unlock();
  if (block)
    thread->resume = te_gdb_way_to(thread, pc, te_address(block->entry));
  else
    pass_on(thread, pc, pc);
}

/* NULL if the page can run natively now. */
static const te_block *enter_withheld(te_exec_thread *thread, te_code_page *page, uint64_t pc) {
  te_free_retired_blocks();
  te_screen_page(page, thread->frame.registers[TE_RSP]);
  const te_block *block = page->withheld ? te_cache_find(thread, pc, false) : NULL;
  if (!block && page->withheld)
    te_give_up_doubts(page); /* the CPU may know an instruction that the decoder does not */
  return block;
}

static void examine_page_fault(te_exec_thread *thread, const te_gate_call *call) {
  (void)call;
  const te_signal_fault *fault = &thread->signals.trapped;
  const uint64_t pc = thread->resume, address = te_address(fault->info.si_addr);
  const bool writes = te_was_write(fault->error_code), fetches = !writes && address - pc < TE_X86_MAX_LENGTH;
  te_lock();
  te_code_page *page = te_page_at(address, fetches && te_code_protection(address));
  const bool was_withheld = fetches && page && page->withheld;
  const te_block *block = was_withheld ? enter_withheld(thread, page, pc) : NULL;
  te_unlock();
  if (block)
    thread->resume = te_address(block->entry);
  else if (was_withheld || (writes && te_cache_unguard(address, address + 1)))
    te_resume_at(thread, pc);
  else
    pass_on(thread, pc, address);
}

const te_gate_call te_trap_call = {.function = enter_at_trap},
                   te_page_fault_call = {.function = examine_page_fault};
