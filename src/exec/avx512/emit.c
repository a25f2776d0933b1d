/* Chooses between an instruction's recipe and its helper, and keeps track of what emitted code has borrowed.
 */
#include "exec/avx512/helpers/helpers.h"
#include "exec/avx512/inline.h"
#include "exec/avx512/recipes.h"

static void move_scratch(te_emitter *emitter, uint32_t opcode) {
  for (uint32_t ymm = TE_FIRST_SCRATCH; ymm < 16; ymm++)
    te_vex(emitter, opcode, 32, ymm, 0, te_home_rm(ymm, 0));
}

static void borrow(te_emitter *emitter) {
  if (!emitter->borrowing) move_scratch(emitter, TE_VMOVDQU_STORE);
  emitter->borrowing = true;
}

static void give_back(te_emitter *emitter) {
  if (emitter->borrowing) move_scratch(emitter, TE_VMOVDQU_LOAD);
  emitter->borrowing = false;
}

void te_avx512_settle(te_emitter *emitter) {
  give_back(emitter);
  emitter->zero_uppers = 0;
}

/* Emitted code leaves RSP alone, so that a signal handler can unwind from anywhere in it. The stub puts every
 * register's value in the state as well, so what was borrowed before counts as borrowed afterwards. */
static void call_helper(te_emitter *emitter, const te_vector_op *op) {
  static const te_operand_address enter = {
      .displacement = offsetof(te_avx512_state, enter), .base = TE_RAX, .index = TE_X86_NO_REGISTER};
  if (emitter->borrowing) move_scratch(emitter, TE_VMOVDQU_LOAD);
  te_general(emitter, TE_MOV_STORE, TE_RAX, TE_STATE(registers.general[TE_RAX], 0));
  TE_EMIT(emitter, 0x48, 0x8D, 0x05, 0, 0, 0, 0); /* lea rax, [rip + resume] */
  uint8_t *resume = emitter->at;
  te_general(emitter, TE_MOV_STORE, TE_RAX, TE_STATE(registers.resume, 0));
  te_general(emitter, TE_MOV_LOAD, TE_RAX, TE_STATE(self, 0));
  te_general(emitter, TE_JUMP, TE_DIGIT_JUMP, (te_rm){TE_RM_PROGRAM, 0, &enter});
  te_emit_bytes(emitter, (const uint8_t[alignof(te_vector_op)]){0},
                -te_run_address(emitter) % alignof(te_vector_op));
  te_emit_bytes(emitter, op, sizeof *op);
  te_land(emitter, resume);
  te_general(emitter, TE_MOV_LOAD, TE_RAX, TE_STATE(registers.general[TE_RAX], 0));
}

static bool recipe_applies(const te_emitter *emitter, const te_vector_op *op) {
  const te_vector_row *row = &op->row;
  if (!row->recipe || emitter->host_has_zmm) return false;
  if ((row->traits & TE_IF_NIBBLE) && op->immediate >= 16) return false;
  if ((row->traits & TE_IF_WIDEST) && op->length != 64) return false;
  return !(op->mask && (row->traits & TE_FLOATING) && row->element != row->source_element);
}

/* The tests before a recipe, each of which jumps away if it fails. They use RCX, and change no flag. */
typedef struct guards {
  uint8_t *jumps[2];
  uint32_t count;
} guards;

static void keep_low_bits(te_emitter *emitter, uint32_t bits) {
  for (uint32_t i = bits; i < 8; i++) TE_EMIT(emitter, 0x8D, 0x0C, 0x09); /* lea ecx, [rcx + rcx] */
  if (bits <= 8) TE_EMIT(emitter, 0x0F, 0xB6, 0xC9);                      /* movzx ecx, cl */
  if (bits == 16) TE_EMIT(emitter, 0x0F, 0xB7, 0xC9);                     /* movzx ecx, cx */
  if (bits == 32) TE_EMIT(emitter, 0x89, 0xC9);                           /* mov ecx, ecx */
}

static void require_rcx(te_emitter *emitter, guards *list, bool zero) {
  if (zero)
    TE_EMIT(emitter, 0xE3, 5); /* jrcxz on */
  else
    TE_EMIT(emitter, 0xE3, 2, 0xEB, 5); /* jrcxz away; jmp on */
  list->jumps[list->count++] = te_jump_forward(emitter);
}

static void restore_rcx(te_emitter *emitter) {
  te_general(emitter, TE_MOV_LOAD, TE_RCX, TE_STATE(registers.general[TE_RCX], 0));
}

/* Without `all`, one active lane is enough. */
static void require_active(te_emitter *emitter, guards *list, const te_vector_op *op, bool all) {
  te_general(emitter, TE_MOV_LOAD, TE_RCX, te_mask_rm(op->mask, 0));
  if (all) TE_EMIT(emitter, 0x48, 0xF7, 0xD1); /* not rcx */
  keep_low_bits(emitter, op->lanes);
  require_rcx(emitter, list, all);
}

static void load_address(te_emitter *emitter, const guards *list, const te_vector_op *op) {
  if (list->count) restore_rcx(emitter);
  te_general(emitter, TE_LEA, TE_RCX, (te_rm){TE_RM_PROGRAM, 0, &op->address});
}

static void require_aligned(te_emitter *emitter, guards *list, const te_vector_op *op) {
  load_address(emitter, list, op);
  keep_low_bits(emitter, 6);
  require_rcx(emitter, list, true);
}

/* The offset in the page is moved up to bit 15, so that the last byte's carries into the upper word. */
static void require_one_page(te_emitter *emitter, guards *list, const te_vector_op *op) {
  const uint32_t last = (op->last.bytes - 1U) << 4;
  load_address(emitter, list, op);
  TE_EMIT(emitter, 0x8D, 0x0C, 0xCD, 0, 0, 0, 0);                          /* lea ecx, [rcx * 8] */
  TE_EMIT(emitter, 0x8D, 0x0C, 0x09, 0x0F, 0xB7, 0xC9);                    /* double it; movzx ecx, cx */
  TE_EMIT(emitter, 0x8D, 0x89, (uint8_t)last, (uint8_t)(last >> 8), 0, 0); /* lea ecx, [rcx + last] */
  TE_EMIT(emitter, 0x0F, 0xC9, 0x0F, 0xB7, 0xC9);                          /* bswap ecx; movzx ecx, cx */
  require_rcx(emitter, list, true);
}

/* C reads the active lanes of the memory operand into the stage, and the recipe takes them from there. */
static void emit_through_stage(te_emitter *emitter, const te_vector_op *op) {
  te_vector_op staged = *op;
  staged.row.helper = NULL;
  call_helper(emitter, &staged);
  staged.last.kind = TE_IN_VECTOR;
  staged.last.number = TE_AVX512_STAGE;
  te_emit_inline(emitter, &staged);
}

/* A masked load can read all of its operand if that shares a page with an active lane, which an address
 * relative to FS does not show. A masked store of bytes or words has no twin in AVX2, but is usually whole.
 */
static te_vector_op emit_guards(te_emitter *emitter, guards *list, const te_vector_op *op) {
  const bool stores = te_writes_memory(op), loads = te_reads_memory(op);
  const bool aligned = (stores || loads) && (op->row.traits & TE_ALIGNED);
  const bool masked_load = op->mask && loads && !(op->row.traits & TE_WHOLE);
  const bool masked_store = op->mask && stores;
  const bool needs_all = ((masked_load || masked_store) && (op->row.traits & TE_SCALAR)) ||
                         (masked_load && op->address.thread_local) || (masked_store && op->row.element < 4);
  const bool checks_alignment = aligned && (op->length == 64 || masked_store);
  te_vector_op guarded = *op;
  if (!masked_load && !needs_all && !checks_alignment) return guarded;
  te_general(emitter, TE_MOV_STORE, TE_RCX, TE_STATE(registers.general[TE_RCX], 0));
  if (masked_load || needs_all) require_active(emitter, list, op, needs_all);
  if (checks_alignment)
    require_aligned(emitter, list, op);
  else if (masked_load && !needs_all && !aligned && !op->broadcast)
    require_one_page(emitter, list, op);
  restore_rcx(emitter);
  if (needs_all) guarded.mask = 0;
  return guarded;
}

/* The recipe runs in the usual case, and C takes the rest. */
static void emit_guarded(te_emitter *emitter, const te_vector_op *op) {
  const uint32_t zero_uppers = emitter->zero_uppers;
  guards list = {0};
  const te_vector_op guarded = emit_guards(emitter, &list, op);
  te_emit_inline(emitter, &guarded);
  if (list.count == 0) return;
  uint8_t *done = te_jump_forward(emitter);
  for (uint32_t i = 0; i < list.count; i++) te_land(emitter, list.jumps[i]);
  restore_rcx(emitter);
  emitter->zero_uppers = zero_uppers;
  if (op->row.helper)
    call_helper(emitter, op);
  else
    emit_through_stage(emitter, op);
  te_land(emitter, done);
}

static bool address_encodable(const te_emitter *emitter, const te_operand_address *address) {
  const int64_t distance = address->displacement - (address->relative ? (int64_t)te_run_address(emitter) : 0);
  return distance > INT32_MIN + TE_AVX512_MAX_CODE && distance < INT32_MAX - TE_AVX512_MAX_CODE;
}

static bool names_general(const te_vector_op *op, uint32_t reg) {
  return (op->destination.kind == TE_IN_GENERAL && op->destination.number == reg) ||
         (op->last.kind == TE_IN_GENERAL && op->last.number == reg);
}

/* Returns the register that now holds the address. */
static uint32_t borrow_for_address(te_emitter *emitter, te_vector_op *op) {
  const uint32_t reg = names_general(op, TE_RDX) ? TE_RSI : TE_RDX;
  te_general(emitter, TE_MOV_STORE, reg, TE_STATE(registers.address_register, 0));
  if (op->address.relative)
    te_load_immediate(emitter, reg, (uint64_t)op->address.displacement);
  else
    te_general(emitter, TE_LEA, reg, (te_rm){TE_RM_PROGRAM, 0, &op->address});
  op->address = (te_operand_address){
      .base = (uint8_t)reg, .index = TE_X86_NO_REGISTER, .thread_local = op->address.thread_local};
  return reg;
}

static uint32_t emit_recipe(te_emitter *emitter, te_vector_op *op) {
  const bool far = !address_encodable(emitter, &op->address);
  borrow(emitter);
  const uint32_t reg = far ? borrow_for_address(emitter, op) : 0;
  emit_guarded(emitter, op);
  if (far) te_general(emitter, TE_MOV_LOAD, reg, TE_STATE(registers.address_register, 0));
  return TE_BORROWED_SCRATCH | reg << TE_BORROWED_GENERAL_SHIFT;
}

static bool is_plain_ordering(const te_emitter *emitter, const te_vector_op *op) {
  return op->row.helper == te_helper_order && op->row.element != 2 && !op->suppress_exceptions &&
         op->first.number < 16 &&
         (te_reads_memory(op) ? address_encodable(emitter, &op->address) : op->last.number < 16);
}

/* Compilers use VUCOMXSS for a float's ==, so it must be quick on every host. This is VUCOMISS, and then the
 * flags for what that has found. Adding 127 to AL sets OF, and SAHF the rest. */
static void emit_ordering(te_emitter *emitter, const te_vector_op *op) {
  enum { JP = 0x7A, JB = 0x72, JE = 0x74, VUCOMISS = 0x2E };
  static const uint8_t jumps[] = {[TE_UNORDERED] = JP, [TE_LESS] = JB, [TE_EQUAL] = JE};
  uint8_t *found[sizeof jumps];
  if (op->first.number >= TE_FIRST_SCRATCH || op->last.number >= TE_FIRST_SCRATCH) give_back(emitter);
  te_vex(emitter, TE_VEX(op->row.element / 8U, 1, 0, VUCOMISS + (op->row.variant & TE_SIGNALS)), 16,
         op->first.number, 0,
         te_reads_memory(op) ? (te_rm){TE_RM_PROGRAM, 0, &op->address} : te_register_rm(op->last.number));
  te_general(emitter, TE_MOV_STORE, TE_RAX, TE_STATE(registers.general[TE_RAX], 0));
  for (te_relation relation = TE_UNORDERED; relation <= TE_GREATER; relation++) {
    const uint32_t flags = te_all_flags_of(relation);
    TE_EMIT(emitter, 0xB8, (uint8_t)(flags >> 11), (uint8_t)flags, 0, 0); /* mov eax, OF and the low flags */
    if (relation == TE_GREATER) break;
    TE_EMIT(emitter, jumps[relation], 0);
    found[relation] = emitter->at;
  }
  for (uint32_t i = 0; i < sizeof jumps; i++) te_land_short(emitter, found[i]);
  TE_EMIT(emitter, 0x04, 0x7F, 0x9E); /* add al, 127; sahf */
  te_general(emitter, TE_MOV_LOAD, TE_RAX, TE_STATE(registers.general[TE_RAX], 0));
}

static uint32_t emit_op(te_emitter *emitter, te_vector_op *op) {
  const uint32_t zmm = op->destination.number;
  if (op->destination.kind == TE_IN_VECTOR && te_result_bytes(op) == 64)
    emitter->zero_uppers &= ~(UINT32_C(1) << zmm);
  if (recipe_applies(emitter, op)) return emit_recipe(emitter, op);
  if (is_plain_ordering(emitter, op)) {
    emit_ordering(emitter, op);
    return emitter->borrowing ? TE_BORROWED_SCRATCH : 0;
  }
  call_helper(emitter, op);
  return 0;
}

uint32_t te_avx512_emit(te_emitter *emitter, const ZydisDecodedInstruction *instruction,
                        const ZydisDecodedOperand *operands, uint64_t pc) {
  te_vector_op op;
  return te_describe_vector_op(instruction, operands, pc, &op) ? emit_op(emitter, &op) : 0;
}

/* The number of an xmm or ymm register, or TE_X86_NO_REGISTER. */
static uint32_t vector_number(ZydisRegister reg) {
  if (reg >= ZYDIS_REGISTER_XMM0 && reg <= ZYDIS_REGISTER_XMM15) return reg - ZYDIS_REGISTER_XMM0;
  if (reg >= ZYDIS_REGISTER_YMM0 && reg <= ZYDIS_REGISTER_YMM15) return reg - ZYDIS_REGISTER_YMM0;
  return TE_X86_NO_REGISTER;
}

static bool needs_scratch_back(const ZydisDecodedInstruction *instruction,
                               const ZydisDecodedOperand *operands) {
  const ZydisInstructionCategory category = instruction->meta.category;
  if (te_zeroes_uppers(instruction) || category == ZYDIS_CATEGORY_SYSCALL ||
      category == ZYDIS_CATEGORY_INTERRUPT ||
      (instruction->attributes & (ZYDIS_ATTRIB_XMM_STATE_CR | ZYDIS_ATTRIB_XMM_STATE_CW)))
    return true;
  for (uint32_t i = 0; i < instruction->operand_count; i++) {
    const ZydisDecodedOperand *operand = &operands[i];
    if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER && operand->type != ZYDIS_OPERAND_TYPE_MEMORY) continue;
    const uint32_t number =
        vector_number(operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? operand->reg.value : operand->mem.index);
    if (number != TE_X86_NO_REGISTER && number >= TE_FIRST_SCRATCH) return true;
  }
  return false;
}

uint32_t te_avx512_before_native(te_emitter *emitter, const ZydisDecodedInstruction *instruction,
                                 const ZydisDecodedOperand *operands) {
  if (emitter->borrowing && needs_scratch_back(instruction, operands)) give_back(emitter);
  return emitter->borrowing ? TE_BORROWED_SCRATCH : 0;
}

/* The low half of ymm0 is all that is left of it, so it can stand in for zero for a moment. */
static void clear_all_uppers(te_emitter *emitter) {
  te_vex(emitter, TE_VMOVDQU_STORE, 16, 0, 0, te_home_rm(0, 0));
  te_vex(emitter, TE_VPXOR, 16, 0, 0, te_register_rm(0));
  for (uint32_t zmm = 0; zmm < 16; zmm++) te_vex(emitter, TE_VMOVDQU_STORE, 32, 0, 0, te_home_rm(zmm, 32));
  te_vex(emitter, TE_VMOVDQU_LOAD, 16, 0, 0, te_home_rm(0, 0));
  emitter->zero_uppers |= 0xFFFF;
}

void te_avx512_after_native(te_emitter *emitter, const ZydisDecodedInstruction *instruction,
                            const ZydisDecodedOperand *operands) {
  if (emitter->host_has_zmm || instruction->encoding != ZYDIS_INSTRUCTION_ENCODING_VEX) return;
  if (te_zeroes_uppers(instruction)) {
    clear_all_uppers(emitter);
    return;
  }
  for (uint32_t i = 0; i < instruction->operand_count; i++) {
    const ZydisDecodedOperand *operand = &operands[i];
    if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER || !(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
      continue;
    const uint32_t number = vector_number(operand->reg.value);
    if (number != TE_X86_NO_REGISTER) te_clear_upper(emitter, number);
  }
}
