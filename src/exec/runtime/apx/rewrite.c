/* Emits each kind of rewrite as the older instruction, on borrowed registers. Up to te_commit, nothing has
 * changed that the instruction would read if it were started again. */
#include "exec/runtime/apx/rewrite.h"

enum { MOV_LOAD = 0x8B, MOVZX_BYTE = 0xB6, MOVBE_LOAD = 0xF0, SHORT_JCC = 0x70, SHORT_JUMP = 0xEB };

/* The instruction as the host will run it. */
typedef struct draft {
  te_fields fields;
  uint64_t target; /* of an operand that is still relative to RIP */
  te_loans outcome;
} draft;

static const te_code_instruction *instruction_of(const te_lender *lender) {
  return &lender->item->instruction;
}

static bool may_fault(const te_code_instruction *instruction) {
  for (uint32_t i = 0; i < instruction->decoded.operand_count; i++) {
    const ZydisDecodedOperand *operand = &instruction->operands[i];
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.type != ZYDIS_MEMOP_TYPE_AGEN) return true;
  }
  return instruction->flow != TE_FLOW_NEXT || te_instruction_is(instruction, ZYDIS_MNEMONIC_DIV) ||
         te_instruction_is(instruction, ZYDIS_MNEMONIC_IDIV);
}

/* Compilers ask to leave the flags alone even where the next instructions overwrite them unread. A shift may
 * be by zero, which writes none. */
static bool must_keep_flags(const te_lender *lender) {
  uint32_t unwritten = ZYDIS_CPUFLAG_CF | ZYDIS_CPUFLAG_PF | ZYDIS_CPUFLAG_AF | ZYDIS_CPUFLAG_ZF |
                       ZYDIS_CPUFLAG_SF | ZYDIS_CPUFLAG_OF;
  if (!instruction_of(lender)->rewrite.keeps_flags) return false;
  for (const te_item *item = lender->item + 1; unwritten; item++) {
    if (item == lender->end || (item->treatment != TE_TREAT_COPY && item->treatment != TE_TREAT_REWRITE))
      return true;
    const te_code_instruction *next = &item->instruction;
    const ZydisAccessedFlags *flags = next->decoded.cpu_flags;
    const ZydisInstructionCategory category = next->decoded.meta.category;
    if (may_fault(next) || next->rewrite.condition != TE_ALWAYS || (flags && (flags->tested & unwritten)))
      return true;
    if (flags && !next->rewrite.keeps_flags && category != ZYDIS_CATEGORY_SHIFT &&
        category != ZYDIS_CATEGORY_ROTATE)
      unwritten &= ~(flags->modified | flags->set_0 | flags->set_1);
    /* Logic leaves AF undefined, and no host keeps it. */
    if (!next->rewrite.keeps_flags && flags && unwritten == (flags->undefined & ZYDIS_CPUFLAG_AF) &&
        category == ZYDIS_CATEGORY_LOGICAL)
      break;
  }
  return false;
}

static void add_result(te_loans *outcome, uint32_t from, uint32_t to) {
  outcome->results[outcome->result_count++] = (struct te_loan_result){(uint8_t)from, (uint8_t)to};
}

static void place_address(te_lender *lender, draft *d, const ZydisDecodedOperand *operand) {
  const te_operand_address address = te_address_of(instruction_of(lender), operand);
  if (te_is_extended(address.base)) d->fields.rm = (uint8_t)te_borrow_copy(lender, address.base);
  if (te_is_extended(address.index) && operand->mem.type != ZYDIS_MEMOP_TYPE_VSIB)
    d->fields.index = (uint8_t)te_borrow_copy(lender, address.index);
  if (address.relative && te_arena_reaches((uint64_t)address.displacement)) {
    d->target = (uint64_t)address.displacement;
  } else if (address.relative) {
    const uint32_t base = te_borrow(lender);
    te_load_immediate(lender->emitter, base, (uint64_t)address.displacement);
    te_set_rm_base(&d->fields, (uint8_t)base);
  }
}

/* The moves, arithmetic and CMOV, which mean the same with memory in place of a register. */
static bool takes_memory_too(const te_fields *f) {
  if (f->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY) return false;
  if (f->map == 1) return (f->opcode & 0xF0) == 0x40 || (f->opcode & 0xF6) == 0xB6 || f->opcode == 0xAF;
  return f->map == 0 &&
         (f->opcode <= 0x3B || (f->opcode >= 0x63 && f->opcode <= 0x6B) ||
          (f->opcode >= 0x80 && f->opcode <= 0x85) || (f->opcode >= 0x88 && f->opcode <= 0x8B));
}

/* Whether none of the register's old value can remain. Some keep it when they fail, and RDSSP when there is
 * no shadow stack. */
static bool is_overwritten(const te_code_instruction *instruction, const ZydisDecodedOperand *operand) {
  const ZydisMnemonic mnemonic = instruction->decoded.mnemonic;
  return operand->actions == ZYDIS_OPERAND_ACTION_WRITE && operand->size >= 32 &&
         mnemonic != ZYDIS_MNEMONIC_BSF && mnemonic != ZYDIS_MNEMONIC_BSR && mnemonic != ZYDIS_MNEMONIC_LAR &&
         mnemonic != ZYDIS_MNEMONIC_LSL && mnemonic != ZYDIS_MNEMONIC_RDSSPD &&
         mnemonic != ZYDIS_MNEMONIC_RDSSPQ;
}

static uint32_t place_result(te_lender *lender, te_loans *outcome, uint32_t number, bool is_overwritten) {
  if (outcome->result_count && outcome->results[0].to == number) return outcome->results[0].from;
  const bool needs_no_copy = is_overwritten && te_copy_of(lender, number) == TE_X86_NO_REGISTER;
  const uint32_t host = needs_no_copy ? te_borrow(lender) : te_borrow_copy(lender, number);
  add_result(outcome, host, number);
  return host;
}

/* `field` may differ from the operand's own. */
static void place_operand(te_lender *lender, draft *d, const ZydisDecodedOperand *operand,
                          ZydisOperandEncoding field, bool is_written) {
  if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && field == ZYDIS_OPERAND_ENCODING_MODRM_RM)
    place_address(lender, d, operand);
  if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER) return;
  const uint32_t number = te_general_of(instruction_of(lender), operand);
  if (!te_is_extended(number)) return;
  if (!is_written && field == ZYDIS_OPERAND_ENCODING_MODRM_RM && takes_memory_too(&d->fields) &&
      te_copy_of(lender, number) == TE_X86_NO_REGISTER)
    te_set_rm_at_gs(&d->fields, (uint32_t)te_frame_rm(number).offset);
  else
    *te_field_of(&d->fields, field) =
        (uint8_t)(is_written ? place_result(lender, &d->outcome, number,
                                            is_overwritten(instruction_of(lender), operand))
                             : te_borrow_copy(lender, number));
}

static draft draft_from(te_lender *lender, uint32_t first_operand) {
  const te_code_instruction *instruction = instruction_of(lender);
  draft d = {.fields = instruction->rewrite.fields, .outcome.flags_aside = must_keep_flags(lender)};
  for (uint32_t i = first_operand; i < instruction->decoded.operand_count_visible; i++) {
    const ZydisDecodedOperand *operand = &instruction->operands[i];
    place_operand(lender, &d, operand, operand->encoding, operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE);
  }
  return d;
}

/* Opens the pc map's entry for host code that may fault. */
static void map_access(te_lender *lender) {
  const te_code_instruction *instruction = instruction_of(lender);
  te_pc_map_entry *entry = te_map_pc(lender->emitter, lender->pc);
  entry->companion = te_avx512_before_native(lender->emitter, &instruction->decoded, instruction->operands);
}

static void emit_draft(te_lender *lender, const draft *d) {
  te_emitter *emitter = lender->emitter;
  uint8_t bytes[TE_FIELDS_MAX_BYTES];
  te_emit_bytes(emitter, bytes, te_write_fields(&d->fields, bytes));
  if (!d->target) return;
  const uint32_t displacement = (uint32_t)(d->target - te_run_address(emitter));
  memcpy(emitter->at - d->fields.tail_size + 1, &displacement, sizeof displacement);
}

/* Loads an operand into a host register, zero-extended. */
static void emit_load(te_lender *lender, uint32_t host, const ZydisDecodedOperand *operand) {
  draft d = {.fields = instruction_of(lender)->rewrite.fields};
  te_fields *f = &d.fields;
  if (operand->encoding == ZYDIS_OPERAND_ENCODING_MODRM_REG) te_set_rm_register(f, f->reg);
  te_keep_address_prefixes(f);
  f->tail_size = (uint8_t)te_rm_size(f);
  f->w = operand->size == 64;
  f->map = operand->size < 32;
  f->opcode = f->map ? (uint8_t)(MOVZX_BYTE + operand->size / 16) : MOV_LOAD;
  place_operand(lender, &d, operand, ZYDIS_OPERAND_ENCODING_MODRM_RM, false);
  f->reg = (uint8_t)host;
  map_access(lender);
  emit_draft(lender, &d);
}

/* Returns what te_land_short takes, or NULL if there is no jump. */
static uint8_t *skip_unless(te_emitter *emitter, uint32_t condition) {
  if (condition == TE_ALWAYS) return NULL;
  TE_EMIT(emitter, condition == TE_NEVER ? SHORT_JUMP : (uint8_t)(SHORT_JCC | (condition ^ 1)), 0);
  return emitter->at;
}

static void emit_and_commit(te_lender *lender, const draft *d) {
  map_access(lender);
  uint8_t *skip = skip_unless(lender->emitter, instruction_of(lender)->rewrite.condition);
  emit_draft(lender, d);
  if (skip) te_land_short(lender->emitter, skip);
  te_commit(lender, d->outcome);
}

/* With the registers replaced, it is an instruction that the companion knows. */
static void emit_by_companion(te_lender *lender, const draft *d) {
  uint8_t bytes[TE_FIELDS_MAX_BYTES];
  te_code_instruction replaced;
  const uint32_t size = te_write_fields(&d->fields, bytes);
  if (!te_decode_instruction(bytes, size, te_item_end(lender->item) - size, &replaced))
    te_fatal(0, "a rewritten instruction does not decode, which is a bug of tileemu's");
  te_pc_map_entry *entry = te_map_pc(lender->emitter, lender->pc);
  entry->is_midway = true;
  entry->companion = te_companion_emit(lender->emitter, &replaced);
  te_commit(lender, d->outcome);
}

static void emit_plain(te_lender *lender) {
  draft d = draft_from(lender, 0);
  /* What is left of a fifth bit extends nothing. */
  d.fields.rm %= TE_REGISTER_COUNT;
  d.fields.index %= TE_REGISTER_COUNT;
  if (te_companion_claims(instruction_of(lender)))
    emit_by_companion(lender, &d);
  else
    emit_and_commit(lender, &d);
}

/* Whether the destination can be written before the older instruction runs: that cannot fault then, and no
 * other operand has a use for it. */
static bool can_prepare_in(const te_code_instruction *instruction, uint32_t destination, bool reads_first) {
  for (uint32_t i = !reads_first; i < instruction->decoded.operand_count; i++) {
    const ZydisDecodedOperand *operand = &instruction->operands[i];
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) return false;
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && te_general_of(instruction, operand) == destination)
      return false;
  }
  return !te_is_extended(destination) && destination != TE_RSP;
}

/* The older instruction works on a register that has been given the first operand, or zero. */
static void emit_extending(te_lender *lender) {
  const te_code_instruction *instruction = instruction_of(lender);
  const ZydisDecodedOperand *first = &instruction->operands[0];
  const bool reads_first = instruction->rewrite.kind == TE_REWRITE_NEW_DESTINATION;
  const uint32_t destination = reads_first ? instruction->rewrite.other : te_general_of(instruction, first);
  const bool is_direct = can_prepare_in(instruction, destination, reads_first);
  const uint32_t host = is_direct ? destination : te_borrow(lender);
  draft d = draft_from(lender, 1);
  if (reads_first)
    emit_load(lender, host, first);
  else
    te_load_immediate(lender->emitter, host, 0);
  if (first->encoding == ZYDIS_OPERAND_ENCODING_MODRM_REG)
    d.fields.reg = (uint8_t)host;
  else
    te_set_rm_register(&d.fields, (uint8_t)host);
  if (!is_direct) add_result(&d.outcome, host, destination);
  emit_and_commit(lender, &d);
}

/* As LAHF and SETO would leave them in AX. PF is a copy of CF. */
static uint32_t default_flags_of(const te_x86_rewrite *rewrite) {
  const uint32_t flags = rewrite->default_flags;
  return (flags & TE_DEFAULT_SF ? 0x8000U : 0) | (flags & TE_DEFAULT_ZF ? 0x4000U : 0) |
         (flags & TE_DEFAULT_CF ? 0x0500U : 0) | (flags & TE_DEFAULT_OF ? 1U : 0);
}

/* The operand in memory is read even if the condition fails. RAX is borrowed on that path alone. */
static void emit_compare(te_lender *lender) {
  te_emitter *emitter = lender->emitter;
  const te_x86_rewrite *rewrite = &instruction_of(lender)->rewrite;
  const draft d = draft_from(lender, 0);
  const te_lender before = *lender;
  const uint32_t was_lent = emitter->loans.lent;
  map_access(lender);
  uint8_t *fails = skip_unless(emitter, rewrite->condition);
  emit_draft(lender, &d);
  te_commit(lender, d.outcome);
  if (!fails) return;
  uint8_t *done = skip_unless(emitter, TE_NEVER);
  te_land_short(emitter, fails);
  *lender = before;
  map_access(lender);
  te_store_immediate(emitter, te_gs_rm(offsetof(te_exec_thread, loans.flags)), 8, default_flags_of(rewrite));
  if (te_rm_is_memory(&rewrite->fields)) emit_draft(lender, &d);
  te_commit(lender, (te_loans){.flags_aside = true});
  te_repay(lender, ~was_lent);
  lender->saved = before.saved;
  te_land_short(emitter, done);
  te_map_pc(emitter, lender->pc);
}

/* Only a load can swap bytes of every size and leave the flags alone. */
static void emit_swap(te_lender *lender) {
  const size_t through = offsetof(te_exec_thread, loans.aligned);
  const ZydisDecodedOperand *to = &instruction_of(lender)->operands[0];
  const uint32_t source = te_borrow(lender);
  emit_load(lender, source, to + 1);
  te_general(lender->emitter, TE_MOV_STORE, source, te_gs_rm(through));
  draft d = {.fields = instruction_of(lender)->rewrite.fields};
  d.fields.reg = te_general_of(instruction_of(lender), to);
  d.fields.map = 2;
  d.fields.opcode = MOVBE_LOAD;
  te_set_rm_at_gs(&d.fields, through);
  place_operand(lender, &d, to, ZYDIS_OPERAND_ENCODING_MODRM_REG, true);
  emit_and_commit(lender, &d);
}

static te_rm on_stack(int32_t offset) {
  static const te_operand_address stack = {.base = TE_RSP, .index = TE_X86_NO_REGISTER};
  return (te_rm){TE_RM_PROGRAM, offset, &stack};
}

/* PUSH2 and POP2 are #GP unless the stack is aligned to 16 bytes, and so is a MOVAPS. This one stores to a
 * place at GS that is as aligned as the stack. */
static void check_stack(te_lender *lender, uint32_t host) {
  te_emitter *emitter = lender->emitter;
  const uint8_t high = host >= 8, low = host & 7;
  map_access(lender);
  TE_EMIT(emitter, 0x40 | high << 2, 0x0F, 0xB6, 0xC4 | low << 3); /* movzx host, spl */
  if (te_runtime.vectors == TE_VECTORS_XMM)
    TE_EMIT(emitter, 0x65, 0x40 | high, 0x0F, 0x29, 0x80 | low); /* movaps gs:[host + aligned], xmm0 */
  else
    TE_EMIT(emitter, 0x65, 0xC4, 0xE1 ^ high << 5, 0x78, 0x29, 0x80 | low); /* the same with VEX */
  te_emit_32(emitter, offsetof(te_exec_thread, loans.aligned));
}

/* Then the stack has been checked. */
static bool follows_pair(const te_item *item, const te_item *first) {
  if (item == first || item->is_label || item[-1].treatment != TE_TREAT_REWRITE) return false;
  return item[-1].instruction.rewrite.kind == TE_REWRITE_PUSH2 ||
         item[-1].instruction.rewrite.kind == TE_REWRITE_POP2;
}

static void emit_pair(te_lender *lender) {
  const te_x86_rewrite *rewrite = &instruction_of(lender)->rewrite;
  const bool pushes = rewrite->kind == TE_REWRITE_PUSH2;
  uint32_t registers[] = {rewrite->other, rewrite->fields.rm};
  te_loans outcome = {0};
  if (!follows_pair(lender->item, lender->first)) check_stack(lender, te_borrow(lender));
  for (uint32_t i = 0; i < 2; i++)
    if (te_is_extended(registers[i]))
      registers[i] =
          pushes ? te_borrow_copy(lender, registers[i]) : place_result(lender, &outcome, registers[i], true);
  map_access(lender);
  te_general(lender->emitter, pushes ? TE_MOV_STORE : TE_MOV_LOAD, registers[0], on_stack(pushes ? -8 : 0));
  te_general(lender->emitter, pushes ? TE_MOV_STORE : TE_MOV_LOAD, registers[1], on_stack(pushes ? -16 : 8));
  te_general(lender->emitter, TE_LEA, TE_RSP, on_stack(pushes ? -16 : 16));
  te_commit(lender, outcome);
}

static void claim_registers(te_lender *lender) {
  lender->pinned = lender->item->uses;
  te_repay(lender, lender->item->uses);
  te_map_pc(lender->emitter, lender->pc);
}

void te_emit_rewritten(te_lender *lender) {
  const te_x86_rewrite *rewrite = &instruction_of(lender)->rewrite;
  if (must_keep_flags(lender)) te_set_flags_aside(lender);
  claim_registers(lender);
  switch (rewrite->kind) {
  case TE_REWRITE_NEW_DESTINATION:
  case TE_REWRITE_ZERO_UPPER:
    emit_extending(lender);
    break;
  case TE_REWRITE_COMPARE:
    emit_compare(lender);
    break;
  case TE_REWRITE_SWAP:
    emit_swap(lender);
    break;
  case TE_REWRITE_PUSH2:
  case TE_REWRITE_POP2:
    emit_pair(lender);
    break;
  default:
    emit_plain(lender);
    break;
  }
}

void te_emit_rewritten_target(te_lender *lender) {
  claim_registers(lender);
  const uint32_t host = te_borrow(lender);
  emit_load(lender, host, &instruction_of(lender)->operands[0]);
  te_general(lender->emitter, TE_MOV_STORE, host, te_gs_rm(TE_GS_TARGET));
}
