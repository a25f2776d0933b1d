/* Decides which instructions a block takes in, and what becomes of each. */
#include "exec/runtime/translate/plan.h"
#include "exec/runtime/translate/pages.h"

/* The most ordinary instructions that are copied in the hope of another one to emulate. It keeps a loop
 * inside translated code where no jump can be patched in. */
enum { REACH = 32 };

static bool is_direct_jump(te_flow flow) {
  return flow == TE_FLOW_BRANCH || flow == TE_FLOW_LOOP || flow == TE_FLOW_JUMP;
}

static te_treatment treatment_of(const te_code_instruction *instruction, te_sensitive_kind planted) {
  if (instruction->is_tile) return TE_TREAT_TILE;
  if ((planted == TE_SENSITIVE_CPUID && te_instruction_is(instruction, ZYDIS_MNEMONIC_CPUID)) ||
      (planted == TE_SENSITIVE_XGETBV && te_instruction_is(instruction, ZYDIS_MNEMONIC_XGETBV)) ||
      (planted == TE_SENSITIVE_SYSCALL && te_instruction_is(instruction, ZYDIS_MNEMONIC_SYSCALL)))
    return TE_TREAT_INTERCEPT;
  if (te_companion_claims(instruction)) return TE_TREAT_COMPANION;
  return instruction->flow == TE_FLOW_NEXT || instruction->flow == TE_FLOW_TRAP ? TE_TREAT_COPY
                                                                                : TE_TREAT_TRANSFER;
}

static bool is_ordinary(const te_item *item) {
  return item->treatment == TE_TREAT_COPY || item->treatment == TE_TREAT_TRANSFER;
}

/* Unless the block follows, calls, returns and system calls are left to run where they stand. */
static bool can_move(const te_item *item) {
  const te_code_instruction *instruction = &item->instruction;
  const te_flow flow = instruction->flow;
  if (flow == TE_FLOW_OTHER) return false;
  if (!item->follow && flow != TE_FLOW_NEXT && !is_direct_jump(flow)) return false;
  return item->follow || !te_instruction_is(instruction, ZYDIS_MNEMONIC_SYSCALL);
}

static bool read_item(te_item *item, const uint8_t *bytes, size_t size, uint64_t pc, bool follow) {
  if (!te_decode_instruction(bytes, size, pc, &item->instruction)) return false;
  const te_patch_point *point = te_patch_point_at(pc, false);
  item->treatment = treatment_of(&item->instruction, point ? point->planted : TE_SENSITIVE_NONE);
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

/* Every instruction of a block starts in one page. */
void te_make_plan(te_plan *plan, uint64_t pc, bool follow) {
  const size_t in_page = TE_PAGE_BYTES - pc % TE_PAGE_BYTES, wanted = in_page + TE_X86_MAX_LENGTH - 1;
  const size_t size = te_read_code(pc, plan->source, wanted < TE_MAX_SOURCE ? wanted : TE_MAX_SOURCE);
  const te_patch_point *start = te_patch_point_at(pc, false);
  const uint32_t reach = te_runtime.options.gdb ? 0 : REACH;
  uint32_t allowance = start && start->is_detour ? TE_DETOUR_REACH : reach;
  bool computes = false;
  plan->count = 0;
  for (size_t i = 0, at = 0; i < TE_MAX_BLOCK_INSTRUCTIONS && at < in_page && at < size; i++) {
    te_item *item = &plan->items[i];
    if (!read_item(item, plan->source + at, size - at, pc + at, follow)) break;
    if (is_ordinary(item) && !can_move(item)) break;
    const bool needed = !is_ordinary(item) || follow || item->follow_after;
    if (!needed && allowance == 0) break;
    allowance = needed ? reach : allowance - 1;
    computes |= item->treatment == TE_TREAT_TILE || item->treatment == TE_TREAT_COMPANION;
    if (needed || (computes && item->treatment == TE_TREAT_TRANSFER)) plan->count = (uint32_t)i + 1;
    if (!te_falls_through(item->instruction.flow) || item->instruction.flow == TE_FLOW_TRAP) break;
    if (te_runtime.options.gdb && !is_ordinary(item) && !item->follow_after) break;
    follow = item->follow_after;
    at += item->instruction.length;
  }
  find_labels(plan);
}
