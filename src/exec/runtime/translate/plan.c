/* Decides which instructions a block takes in, and what becomes of each. */
#include "exec/runtime/translate/plan.h"
#include "exec/runtime/cpu/undefined.h"
#include "exec/runtime/tiles/tiles.h"
#include "exec/runtime/translate/intercept.h"
#include "exec/runtime/translate/screen.h"

/* The most ordinary instructions that are copied in the hope of another one to emulate. It keeps a loop
 * inside translated code where no jump can be patched in. */
enum { REACH = 32 };

static bool is_direct_jump(te_flow flow) {
  return flow == TE_FLOW_BRANCH || flow == TE_FLOW_LOOP || flow == TE_FLOW_JUMP;
}

static te_treatment treatment_of(const te_code_instruction *instruction) {
  if (te_is_undefined(instruction)) return TE_TREAT_UNDEFINED;
  if (instruction->is_tile || te_is_watched_prefetch(instruction)) return TE_TREAT_TILE;
  if (te_is_intercepted(instruction)) return TE_TREAT_INTERCEPT;
  if (instruction->flow != TE_FLOW_NEXT && instruction->flow != TE_FLOW_TRAP) return TE_TREAT_TRANSFER;
  if (te_is_rewritten(instruction)) return TE_TREAT_REWRITE;
  return te_companion_claims(instruction) ? TE_TREAT_COMPANION : TE_TREAT_COPY;
}

static bool is_ordinary(const te_item *item) {
  return item->treatment == TE_TREAT_COPY ||
         (item->treatment == TE_TREAT_TRANSFER && !te_is_rewritten(&item->instruction));
}

/* Calls and returns are left to run where they stand, if they may. */
static bool can_move(const te_item *item) {
  const te_flow flow = item->instruction.flow;
  return flow != TE_FLOW_OTHER &&
         (item->follow || item->in_doubt || item->stays || flow == TE_FLOW_NEXT || is_direct_jump(flow));
}

/* Bytes that do not decode are left to the host, which traps on them. */
static bool read_item(te_item *item, const uint8_t *bytes, size_t size, uint64_t pc, bool follow) {
  if (!te_decode_instruction(bytes, size, pc, &item->instruction)) return false;
  item->treatment = treatment_of(&item->instruction);
  item->in_doubt = te_is_in_doubt(&item->instruction);
  item->follow = follow;
  item->follow_after = te_companion_follows(&item->instruction, follow);
  item->is_label = false;
  return true;
}

te_item *te_plan_item_at(te_plan *plan, uint64_t pc, bool follow) {
  for (te_item *item = plan->items; item < plan->items + plan->count; item++)
    if (item->instruction.pc == pc) return item->follow == follow ? item : NULL;
  return NULL;
}

static void find_labels(te_plan *plan) {
  for (const te_item *item = plan->items; item < plan->items + plan->count; item++) {
    if (item->treatment != TE_TREAT_TRANSFER || !item->instruction.target) continue;
    te_item *target = te_plan_item_at(plan, item->instruction.target, item->follow_after);
    if (target) target->is_label = true;
  }
}

/* gdb's breakpoints would not be hit in such a page. */
static bool makes_page_stay(const te_item *item) {
  return item->instruction.rewrite.is_apx && item->treatment != TE_TREAT_UNDEFINED && !te_runtime.options.gdb;
}

/* In a writable page a store may change the block's own code, which is checked only on entry. Stores of VEX
 * and EVEX are left out, since generated kernels are full of them. */
static bool may_write_code(const te_code_instruction *instruction) {
  if (instruction->is_tile || instruction->decoded.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY)
    return false;
  const ZydisDecodedOperand *to = &instruction->operands[0];
  return instruction->decoded.operand_count && to->type == ZYDIS_OPERAND_TYPE_MEMORY &&
         (to->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) &&
         (te_code_protection(instruction->pc) & PROT_WRITE);
}

/* Every instruction of a block starts in one page. */
void te_make_plan(te_plan *plan, uint64_t pc, bool follow) {
  const size_t in_page = TE_PAGE_BYTES - pc % TE_PAGE_BYTES, wanted = in_page + TE_X86_MAX_LENGTH - 1;
  const size_t size = te_read_code(pc, plan->source, wanted < TE_MAX_SOURCE ? wanted : TE_MAX_SOURCE);
  const uint32_t reach = te_runtime.options.gdb ? 0 : REACH;
  uint32_t allowance = reach;
  const te_code_page *page = te_page_at(pc, false);
  bool computes = false, stays = page && page->stays;
  plan->count = 0;
  for (size_t i = 0, at = 0; i < TE_MAX_BLOCK_INSTRUCTIONS && at < in_page && at < size; i++) {
    te_item *item = &plan->items[i];
    if (!read_item(item, plan->source + at, size - at, pc + at, follow)) break;
    item->stays = stays |= makes_page_stay(item);
    if (is_ordinary(item) && !can_move(item)) break;
    const bool needed = !is_ordinary(item) || follow || item->follow_after || item->in_doubt || stays;
    if (!needed && allowance == 0) break;
    allowance = needed ? reach : allowance - 1;
    computes |= item->treatment == TE_TREAT_TILE || item->treatment == TE_TREAT_COMPANION;
    if (needed || (computes && item->treatment == TE_TREAT_TRANSFER)) plan->count = (uint32_t)i + 1;
    if (!te_falls_through(item->instruction.flow) || item->instruction.flow == TE_FLOW_TRAP) break;
    if (may_write_code(&item->instruction)) break;
    if (te_runtime.options.gdb && !is_ordinary(item) && !item->follow_after) break;
    follow = item->follow_after;
    at += item->instruction.length;
  }
  find_labels(plan);
}
