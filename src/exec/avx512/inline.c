/* Wraps a recipe in what every instruction shares: embedded rounding, masking, and writing the destination.
 */
#include "exec/avx512/inline.h"
#include "exec/avx512/recipes.h"

void te_clear_upper(te_emitter *emitter, uint32_t zmm) {
  if (emitter->zero_uppers >> zmm & 1) return;
  emitter->zero_uppers |= UINT32_C(1) << zmm;
  if (emitter->borrowing) {
    te_vex(emitter, TE_VPXOR, 16, TE_YMM_A, TE_YMM_A, te_register_rm(TE_YMM_A));
    te_vex(emitter, TE_VMOVDQU_STORE, 32, TE_YMM_A, 0, te_home_rm(zmm, 32));
    return;
  }
  for (uint32_t offset = 32; offset < 64; offset += 8)
    te_store_immediate(emitter, te_home_rm(zmm, offset), 8, 0);
}

static void apply_to_mxcsr(te_emitter *emitter, uint32_t opcode, uint32_t constant) {
  te_vex(emitter, TE_VMOVD_LOAD, 16, TE_YMM_B, 0, te_constant_rm(TE_CONSTANT_MXCSR, 4 * constant));
  te_vex(emitter, opcode, 16, TE_YMM_A, TE_YMM_A, te_register_rm(TE_YMM_B));
}

static void enter_embedded_mode(te_emitter *emitter, const te_vector_op *op) {
  enum { ALL_BUT_ROUNDING = 4, EXCEPTION_MASKS };
  te_vex(emitter, TE_MXCSR_MOVES, 16, TE_DIGIT_STMXCSR, 0, TE_STATE(registers.mxcsr, 0));
  te_vex(emitter, TE_VMOVD_LOAD, 16, TE_YMM_A, 0, TE_STATE(registers.mxcsr, 0));
  apply_to_mxcsr(emitter, TE_VPOR, EXCEPTION_MASKS);
  if (op->rounding != TE_NO_ROUNDING) {
    apply_to_mxcsr(emitter, TE_VPAND, ALL_BUT_ROUNDING);
    apply_to_mxcsr(emitter, TE_VPOR, op->rounding);
  }
  te_vex(emitter, TE_VMOVD_STORE, 16, TE_YMM_A, 0, TE_STATE(registers.mxcsr, 4));
  te_vex(emitter, TE_MXCSR_MOVES, 16, TE_DIGIT_LDMXCSR, 0, TE_STATE(registers.mxcsr, 4));
}

static void expand_write_mask(te_emitter *emitter, const te_vector_op *op, uint32_t half) {
  te_expand_mask(emitter, op->mask, op->row.element, half, TE_YMM_MASK);
  if (op->row.traits & TE_SCALAR) /* the lanes that are carried over are not masked */
    te_vex_immediate(emitter, TE_VPBLENDD, 16, TE_YMM_MASK, TE_YMM_MASK, te_constant_rm(TE_CONSTANT_ONES, 0),
                     op->row.element == 4 ? 0xE : 0xC);
}

static void compute_half(te_emitter *emitter, const te_vector_op *op, uint32_t half, uint32_t target) {
  const bool mask_first = op->row.traits & TE_FLOATING;
  if (op->mask && mask_first) expand_write_mask(emitter, op, half);
  op->row.recipe(emitter, op, half, target);
  if (!op->mask || te_writes_memory(op)) return;
  if (!mask_first) expand_write_mask(emitter, op, half);
  if (op->zeroing) {
    te_vex(emitter, TE_VPAND, 32, target, target, te_register_rm(TE_YMM_MASK));
    return;
  }
  const te_vector_operand kept = op->row.traits & TE_BLEND ? op->first : op->destination;
  const uint32_t old = te_in_register(emitter, te_locate(emitter, op, kept, half * 32), 32, TE_YMM_A);
  te_vex_immediate(emitter, TE_VPBLENDVB, 32, target, old, te_register_rm(target), TE_YMM_MASK << 4);
}

static void write_vector(te_emitter *emitter, const te_vector_op *op, uint32_t bytes) {
  const uint32_t zmm = op->destination.number;
  if (zmm < TE_FIRST_SCRATCH) {
    te_vex(emitter, TE_VMOVDQA_LOAD, bytes == 16 ? 16 : 32, zmm, 0, te_register_rm(TE_YMM_LOW));
  } else {
    if (bytes == 16) te_vex(emitter, TE_VMOVDQA_LOAD, 16, TE_YMM_LOW, 0, te_register_rm(TE_YMM_LOW));
    te_vex(emitter, TE_VMOVDQU_STORE, 32, TE_YMM_LOW, 0, te_home_rm(zmm, 0));
  }
  if (bytes == 64)
    te_vex(emitter, TE_VMOVDQU_STORE, 32, TE_YMM_HIGH, 0, te_home_rm(zmm, 32));
  else
    te_clear_upper(emitter, zmm);
}

static void write_active_lanes(te_emitter *emitter, const te_vector_op *op, uint32_t bytes) {
  for (uint32_t half = 0; half * 32 < bytes; half++) {
    expand_write_mask(emitter, op, half);
    te_vex(emitter, TE_VPMASKMOVD_STORE, bytes == 16 ? 16 : 32, half ? TE_YMM_HIGH : TE_YMM_LOW, TE_YMM_MASK,
           te_locate(emitter, op, op->destination, half * 32));
  }
}

static void write_memory(te_emitter *emitter, const te_vector_op *op, uint32_t bytes) {
  const uint32_t opcode = op->row.traits & TE_ALIGNED ? TE_VMOVDQA_STORE : TE_VMOVDQU_STORE;
  te_vex(emitter, opcode, bytes == 16 ? 16 : 32, TE_YMM_LOW, 0, te_locate(emitter, op, op->destination, 0));
  if (bytes == 64) te_vex(emitter, opcode, 32, TE_YMM_HIGH, 0, te_locate(emitter, op, op->destination, 32));
}

/* Leaves the sign bits of a half's lanes in a general register. */
static void collect_signs(te_emitter *emitter, const te_vector_op *op, uint32_t ymm, uint32_t reg) {
  const uint32_t element = op->row.element, width = te_width(op);
  if (op->row.traits & TE_SCALAR)
    te_vex_immediate(emitter, TE_VPBLENDD, 16, ymm, ymm, te_constant_rm(TE_CONSTANT_ZERO, 0),
                     element == 4 ? 0xE : 0xC);
  if (element == 2) {
    te_vex(emitter, TE_VPACKSSWB, width, ymm, ymm, te_constant_rm(TE_CONSTANT_ZERO, 0));
    te_vex_immediate(emitter, TE_VPERMQ, 32, ymm, 0, te_register_rm(ymm), 0xD8);
  }
  te_vex(emitter,
         element == 8   ? TE_VMOVMSKPD
         : element == 4 ? TE_VMOVMSKPS
                        : TE_VPMOVMSKB,
         width, reg, 0, te_register_rm(ymm));
}

static void write_mask(te_emitter *emitter, const te_vector_op *op, uint32_t bytes) {
  te_general(emitter, TE_MOV_STORE, TE_RAX, TE_STATE(registers.general[TE_RAX], 0));
  collect_signs(emitter, op, TE_YMM_LOW, TE_RAX);
  te_vex(emitter, TE_VMOVQ_LOAD, 16, TE_YMM_LOW, 0, te_register_rm(TE_RAX));
  if (bytes == 64) {
    collect_signs(emitter, op, TE_YMM_HIGH, TE_RAX);
    te_vex(emitter, TE_VMOVQ_LOAD, 16, TE_YMM_A, 0, te_register_rm(TE_RAX));
    te_vex_immediate(emitter, TE_QWORD_SHIFTS, 16, TE_DIGIT_LEFT, TE_YMM_A, te_register_rm(TE_YMM_A),
                     op->lanes / 2);
    te_vex(emitter, TE_VPOR, 16, TE_YMM_LOW, TE_YMM_LOW, te_register_rm(TE_YMM_A));
  }
  te_general(emitter, TE_MOV_LOAD, TE_RAX, TE_STATE(registers.general[TE_RAX], 0));
  te_vex(emitter, TE_VMOVQ_STORE, 16, TE_YMM_LOW, 0, te_mask_rm(op->destination.number, 0));
}

/* Both halves are computed before either is written, so a fault finds the registers unchanged. */
void te_emit_inline(te_emitter *emitter, const te_vector_op *op) {
  const uint32_t bytes = te_result_bytes(op);
  if (op->suppress_exceptions) enter_embedded_mode(emitter, op);
  compute_half(emitter, op, 0, TE_YMM_LOW);
  if (bytes == 64) compute_half(emitter, op, 1, TE_YMM_HIGH);
  if (op->suppress_exceptions)
    te_vex(emitter, TE_MXCSR_MOVES, 16, TE_DIGIT_LDMXCSR, 0, TE_STATE(registers.mxcsr, 0));
  if (op->row.recipe == te_recipe_mask) return;
  if (op->destination.kind == TE_IN_VECTOR) write_vector(emitter, op, bytes);
  if (op->destination.kind == TE_IN_MASK) write_mask(emitter, op, bytes);
  if (te_writes_memory(op) && op->mask)
    write_active_lanes(emitter, op, bytes);
  else if (te_writes_memory(op) && op->row.recipe != te_recipe_host)
    write_memory(emitter, op, bytes);
}
