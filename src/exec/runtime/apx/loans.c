/* Borrows host registers for the code for APX, and gives them back. None of it changes a flag by itself. */
#include "exec/runtime/apx/loans.h"

enum { LOOK_AHEAD = 24 };

/* The others would change the layout of an address, and unwinders need two of them. */
static const uint8_t lendable[] = {TE_R11, TE_R10, TE_R9,  TE_R8,  TE_R15, TE_R14,
                                   TE_RDI, TE_RSI, TE_RBX, TE_RDX, TE_RCX, TE_RAX};

static void note_operand(te_item *item, const ZydisDecodedOperand *operand) {
  if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
    const uint32_t bit = te_register_bit(te_general_of(&item->instruction, operand));
    item->uses |= bit;
    if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) item->changes |= bit;
  } else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
    const te_operand_address address = te_address_of(&item->instruction, operand);
    item->uses |= te_register_bit(address.base);
    if (operand->mem.type != ZYDIS_MEMOP_TYPE_VSIB) item->uses |= te_register_bit(address.index);
  }
}

static void note_item(te_item *item) {
  const te_code_instruction *instruction = &item->instruction;
  for (uint32_t i = 0; i < instruction->decoded.operand_count; i++)
    note_operand(item, &instruction->operands[i]);
  /* Zydis lists the pointers of some string instructions only as addresses. */
  if (instruction->decoded.meta.category == ZYDIS_CATEGORY_STRINGOP) item->changes |= item->uses;
  if (!te_names_other(&instruction->rewrite)) return;
  item->uses |= te_register_bit(instruction->rewrite.other);
  item->changes |= te_register_bit(instruction->rewrite.other);
}

void te_note_register_use(te_plan *plan) {
  bool any = false;
  for (const te_item *item = plan->items; item < plan->items + plan->count; item++)
    any |= te_is_rewritten(&item->instruction);
  for (te_item *item = plan->items; item < plan->items + plan->count; item++) {
    item->uses = item->changes = 0;
    if (any && !item->instruction.is_tile) note_item(item);
  }
}

static te_rm value_rm(uint32_t host) {
  return te_gs_rm(offsetof(te_exec_thread, loans.values) + host * sizeof(uint64_t));
}

void te_repay(te_lender *lender, uint32_t registers) {
  te_emitter *emitter = lender->emitter;
  registers &= emitter->loans.lent;
  if (registers) te_map_pc(emitter, lender->pc);
  for (uint32_t rest = registers; rest; rest &= rest - 1) {
    const uint32_t host = (uint32_t)__builtin_ctz(rest);
    te_general(emitter, TE_MOV_LOAD, host, value_rm(host));
    lender->holds[host] = 0;
  }
  emitter->loans.lent &= (uint16_t)~registers;
}

uint32_t te_borrow_this(te_lender *lender, uint32_t host) {
  te_emitter *emitter = lender->emitter;
  const uint32_t bit = te_register_bit(host);
  if (!(lender->saved & bit)) te_general(emitter, TE_MOV_STORE, host, value_rm(host));
  lender->saved |= bit;
  lender->pinned |= bit;
  lender->holds[host] = 0;
  emitter->loans.lent |= (uint16_t)bit;
  te_map_pc(emitter, lender->pc);
  return host;
}

/* Chiefly how long the register, and the copy in it, will not be needed. Then, how little the loan takes. */
static uint32_t merit_of(const te_lender *lender, uint32_t host) {
  const uint32_t bit = te_register_bit(host), held = lender->holds[host];
  const uint32_t needed = bit | (held ? te_register_bit(held) : 0);
  uint32_t idle = 0;
  while (idle < LOOK_AHEAD && (lender->item + idle >= lender->end || !(lender->item[idle].uses & needed)))
    idle++;
  return idle + (lender->emitter->loans.lent & bit ? 6 : lender->saved & bit ? 3 : 0) * (idle != 0);
}

/* No instruction needs as many as there are. */
uint32_t te_borrow(te_lender *lender) {
  uint32_t best = 0, best_merit = 0;
  for (uint32_t i = 0; i < sizeof lendable; i++) {
    const uint32_t merit =
        lender->pinned & te_register_bit(lendable[i]) ? 0 : 1 + merit_of(lender, lendable[i]);
    if (merit <= best_merit) continue;
    best = lendable[i];
    best_merit = merit;
  }
  return te_borrow_this(lender, best);
}

uint32_t te_copy_of(const te_lender *lender, uint32_t extended) {
  const uint8_t *found = memchr(lender->holds, (int)extended, sizeof lender->holds);
  return found ? (uint32_t)(found - lender->holds) : TE_X86_NO_REGISTER;
}

uint32_t te_borrow_copy(te_lender *lender, uint32_t extended) {
  uint32_t host = te_copy_of(lender, extended);
  if (host == TE_X86_NO_REGISTER) {
    host = te_borrow(lender);
    te_general(lender->emitter, TE_MOV_LOAD, host, te_frame_rm(extended));
    lender->holds[host] = (uint8_t)extended;
  }
  lender->pinned |= te_register_bit(host);
  return host;
}

void te_set_flags_aside(te_lender *lender) {
  te_borrow_this(lender, TE_RAX);
  TE_EMIT(lender->emitter, 0x9F, 0x0F, 0x90, 0xC0); /* lahf; seto al */
  te_general(lender->emitter, TE_MOV_STORE, TE_RAX, te_gs_rm(offsetof(te_exec_thread, loans.flags)));
}

static void copy_result(te_lender *lender, struct te_loan_result result) {
  if (!te_is_extended(result.to)) {
    te_general(lender->emitter, TE_MOV_LOAD, result.to, te_register_rm(result.from));
    return;
  }
  te_general(lender->emitter, TE_MOV_STORE, result.from, te_frame_rm(result.to));
  lender->holds[result.from] = result.to;
}

void te_commit(te_lender *lender, te_loans outcome) {
  te_emitter *emitter = lender->emitter;
  lender->pc = te_item_end(lender->item);
  lender->saved &= ~lender->item->changes;
  for (uint32_t i = 0; i < outcome.result_count; i++) {
    const uint32_t stale = te_is_extended(outcome.results[i].to) ? te_copy_of(lender, outcome.results[i].to)
                                                                 : TE_X86_NO_REGISTER;
    if (stale != TE_X86_NO_REGISTER) lender->holds[stale] = 0;
  }
  outcome.lent = emitter->loans.lent;
  emitter->loans = outcome;
  te_map_pc(emitter, lender->pc);
  for (uint32_t i = 0; i < outcome.result_count; i++) copy_result(lender, outcome.results[i]);
  emitter->loans.result_count = 0;
  te_map_pc(emitter, lender->pc);
  if (!outcome.flags_aside) return;
  te_borrow_this(lender, TE_RAX);
  te_general(emitter, TE_MOV_LOAD, TE_RAX, te_gs_rm(offsetof(te_exec_thread, loans.flags)));
  TE_EMIT(emitter, 0x04, 0x7F, 0x9E); /* add al, 127, which sets OF; sahf */
  emitter->loans.flags_aside = false;
  te_map_pc(emitter, lender->pc);
}
