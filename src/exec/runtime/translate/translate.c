/* Turns a plan into host code. */
#include "exec/runtime/translate/translate.h"
#include "exec/runtime/apx/rewrite.h"
#include "exec/runtime/cpu/undefined.h"
#include "exec/runtime/gdb.h"
#include "exec/runtime/tiles/generated.h"
#include "exec/runtime/translate/batch.h"
#include "exec/runtime/translate/far_operand.h"
#include "exec/runtime/translate/intercept.h"
#include "exec/runtime/translate/lifetime.h"
#include "exec/runtime/translate/screen.h"
#include "exec/runtime/translate/transfers.h"
#include <string.h>

static void emit_near_copy(te_emitter *emitter, const te_code_instruction *instruction) {
  uint8_t *copy = emitter->at;
  te_emit_bytes(emitter, instruction->bytes, instruction->length);
  if (!instruction->target) return;
  const uint32_t displacement = (uint32_t)(instruction->target - te_address(emitter->at));
  memcpy(copy + instruction->decoded.raw.disp.offset, &displacement, sizeof displacement);
}

static void emit_copy(te_emitter *emitter, const te_item *item, te_pc_map_entry *origin) {
  const te_code_instruction *instruction = &item->instruction;
  origin->companion = te_avx512_before_native(emitter, &instruction->decoded, instruction->operands);
  if (instruction->target && !te_arena_reaches(instruction->target))
    te_emit_far_copy(emitter, instruction, origin);
  else
    emit_near_copy(emitter, instruction);
  te_pc_map_entry *after = te_map_pc(emitter, te_item_end(item));
  const uint8_t *end = emitter->at;
  te_companion_after_copy(emitter, instruction, item->follow);
  after->is_midway |= emitter->at != end;
}

static void settle(te_lender *lender) {
  te_repay(lender, UINT32_MAX);
  if (lender->emitter->borrowing) te_map_pc(lender->emitter, lender->pc);
  te_avx512_settle(lender->emitter);
}

static bool is_inline(const te_item *item) {
  return item->treatment == TE_TREAT_COPY || item->treatment == TE_TREAT_COMPANION ||
         item->treatment == TE_TREAT_REWRITE;
}

/* Returns how many items it has dealt with. */
static uint32_t emit_item(te_lender *lender, te_exits *exits, te_item *item) {
  te_emitter *emitter = lender->emitter;
  const te_flow flow = item->instruction.flow;
  const bool inline_code = is_inline(item);
  uint32_t count = 1;
  lender->item = item;
  lender->pc = item->instruction.pc;
  if (item->is_label) {
    settle(lender);
    lender->saved = 0;
  }
  item->host = emitter->at;
  te_map_pc(emitter, lender->pc);
  if (te_is_rewritten(&item->instruction) && item->treatment == TE_TREAT_TRANSFER &&
      (flow == TE_FLOW_INDIRECT_JUMP || flow == TE_FLOW_INDIRECT_CALL))
    te_emit_rewritten_target(lender);
  if (!inline_code) settle(lender);
  if (item->treatment != TE_TREAT_REWRITE) {
    te_repay(lender, item->uses);
    lender->saved &= inline_code || item->treatment == TE_TREAT_TRANSFER ? ~item->changes : 0;
  }
  te_pc_map_entry *origin = te_map_pc(emitter, lender->pc);
  if (inline_code && !item->follow) emitter->zero_uppers |= UINT16_MAX; /* see companion.h */
  switch (item->treatment) {
  case TE_TREAT_COPY:
    emit_copy(emitter, item, origin);
    break;
  case TE_TREAT_TRANSFER:
    te_emit_transfer(emitter, exits, item);
    break;
  case TE_TREAT_TILE:
    count = te_emit_batch(emitter, lender->first, item, lender->end);
    break;
  case TE_TREAT_INTERCEPT:
    te_emit_intercept(emitter, item);
    break;
  case TE_TREAT_UNDEFINED:
    te_emit_refusal(emitter, item->instruction.pc, item->follow);
    break;
  case TE_TREAT_REWRITE:
    te_emit_rewritten(lender);
    break;
  case TE_TREAT_COMPANION:
    origin->is_midway = true;
    origin->companion = te_companion_emit(emitter, &item->instruction);
    break;
  }
  return count;
}

static te_block *emit_block(te_emitter *emitter, te_plan *plan, uint8_t *start) {
  static te_exits exits;
  const te_item *first = plan->items, *last = first + plan->count - 1;
  te_block *block = te_block_create(first->instruction.pc);
  *emitter = (te_emitter){.at = start,
                          .state_offset = offsetof(te_exec_thread, companion.avx512),
                          .host_has_zmm = te_companion_host.zmm};
  te_lender lender = {.emitter = emitter, .first = first, .end = last + 1};
  if (first->follow || last->stays)
    te_emit_probe(emitter, block, first->follow);
  else
    te_gdb_emit_header(emitter, block->pc, te_item_end(last));
  block->entry = emitter->at;
  exits.count = 0;
  for (uint32_t i = 0; i < plan->count;) i += emit_item(&lender, &exits, &plan->items[i]);
  if (te_falls_through(last->instruction.flow)) {
    lender.pc = te_item_end(last);
    settle(&lender);
    te_map_pc(emitter, te_item_end(last));
    te_emit_jump(emitter, &exits, te_item_end(last), last->follow_after);
  }
  te_emit_exits(emitter, &exits, plan, block);
  return block;
}

/* Then its code has the same size at every such place. */
static bool reaches_all_operands(const te_plan *plan, const uint8_t *start) {
  for (const te_item *item = plan->items; item < plan->items + plan->count; item++)
    if (item->instruction.target && !te_block_reaches(start, item->instruction.target)) return false;
  return true;
}

/* The size of the code is known only once it has been written, so it is written twice to use a freed slot. */
static te_block *place_block(te_plan *plan, uint64_t pc) {
  te_emitter emitter;
  uint8_t *start = te_arena_open(pc, plan->count + 1);
  te_block *block = emit_block(&emitter, plan, start);
  uint8_t *freed = te_arena_find_free(&emitter, pc);
  if (freed && reaches_all_operands(plan, start) && reaches_all_operands(plan, freed)) {
    te_block_free(block);
    te_arena_reopen();
    block = emit_block(&emitter, plan, freed);
  }
  block->slot = te_arena_close(&emitter);
  return block;
}

te_block *te_translate(uint64_t pc, bool follow) {
  static te_plan plan;
  te_make_plan(&plan, pc, follow);
  if (plan.count == 0) return NULL;
  te_note_register_use(&plan);
  if (plan.items[plan.count - 1].stays) te_page_at(pc, true)->stays = true;
  te_block *block = place_block(&plan, pc);
  block->source_size = (uint32_t)(te_item_end(&plan.items[plan.count - 1]) - pc);
  block->source = memcpy(te_block_allocate(block->source_size), plan.source, block->source_size);
  block->kernel = te_generated_end_block();
  block->first_length = plan.items[0].instruction.length;
  block->starts_with_syscall = plan.items[0].instruction.sensitive == TE_SENSITIVE_SYSCALL;
  block->starts_sensitive = plan.items[0].instruction.sensitive;
  for (const te_item *item = plan.items; item < plan.items + plan.count; item++) {
    block->may_sleep |= te_calls_kernel(&item->instruction);
    if (item->in_doubt) te_screen_instruction(&item->instruction);
  }
  return block;
}
