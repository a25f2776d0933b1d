/* The instructions on mask registers. They run in vector registers, where nothing touches the flags. */
#include "exec/avx512/recipes.h"

static void shift(te_emitter *emitter, uint32_t digit, uint32_t reg, uint32_t bits) {
  if (bits) te_vex_immediate(emitter, TE_QWORD_SHIFTS, 16, digit, reg, te_register_rm(reg), bits);
}

static void keep_low_bytes(te_emitter *emitter, uint32_t reg, uint32_t bytes) {
  shift(emitter, TE_DIGIT_LEFT, reg, 64 - 8 * bytes);
  shift(emitter, TE_DIGIT_RIGHT, reg, 64 - 8 * bytes);
}

/* Only the low qword of the register means anything afterwards. */
static void load(te_emitter *emitter, const te_vector_op *op, te_vector_operand operand, uint32_t reg) {
  const uint32_t opcode = operand.kind == TE_IN_MEMORY ? te_vpbroadcast(op->row.element) : TE_VMOVQ_LOAD;
  te_vex(emitter, opcode, 16, reg, 0, te_locate(emitter, op, operand, 0));
}

static void store(te_emitter *emitter, const te_vector_op *op, uint32_t reg) {
  const te_rm rm = te_locate(emitter, op, op->destination, 0);
  const uint32_t bytes = te_writes_memory(op) ? op->row.element : 8;
  keep_low_bytes(emitter, reg, op->row.element);
  if (bytes <= 2)
    te_vex_immediate(emitter, bytes == 1 ? TE_VPEXTRB : TE_VPEXTRW, 16, reg, 0, rm, 0);
  else
    te_vex(emitter, bytes == 4 ? TE_VMOVD_STORE : TE_VMOVQ_STORE, 16, reg, 0, rm);
}

/* VPTEST sets ZF and CF as KTEST does, and as KORTEST does when it is given all ones. */
static void test(te_emitter *emitter, const te_vector_op *op, uint32_t last) {
  if (op->row.variant == TE_MASK_OR_TEST) {
    te_vex(emitter, TE_VPOR, 16, TE_YMM_A, TE_YMM_A, te_register_rm(last));
    te_vex(emitter, TE_VMOVQ_LOAD, 16, last, 0, te_constant_rm(TE_CONSTANT_ONES, 0));
  }
  keep_low_bytes(emitter, last, op->row.element);
  te_vex(emitter, TE_VPTEST, 16, TE_YMM_A, 0, te_register_rm(last));
}

void te_recipe_mask(te_emitter *emitter, const te_vector_op *op, uint32_t half, uint32_t target) {
  static const uint16_t combine[TE_MASK_OR_TEST + 1] = {
      [TE_MASK_AND] = TE_VPAND,  [TE_MASK_AND_NOT] = TE_VPANDN, [TE_MASK_OR] = TE_VPOR,
      [TE_MASK_XOR] = TE_VPXOR,  [TE_MASK_XNOR] = TE_VPXOR,     [TE_MASK_ADD] = TE_VPADDQ,
      [TE_MASK_UNPACK] = TE_VPOR};
  const te_mask_operation operation = op->row.variant;
  const uint32_t bytes = op->row.element;
  (void)half;
  load(emitter, op, op->last, target);
  if (op->first.kind != TE_IN_NONE) load(emitter, op, op->first, TE_YMM_A);
  if (op->row.traits & TE_FLAGS_ONLY) {
    test(emitter, op, target);
    return;
  }
  if (operation == TE_MASK_UNPACK) {
    keep_low_bytes(emitter, target, bytes / 2);
    shift(emitter, TE_DIGIT_LEFT, TE_YMM_A, 4 * bytes);
  }
  if (combine[operation]) te_vex(emitter, combine[operation], 16, target, TE_YMM_A, te_register_rm(target));
  if (operation == TE_MASK_XNOR || operation == TE_MASK_NOT)
    te_vex(emitter, TE_VPXOR, 16, target, target, te_constant_rm(TE_CONSTANT_ONES, 0));
  if (operation == TE_MASK_LEFT) shift(emitter, TE_DIGIT_LEFT, target, op->immediate);
  if (operation == TE_MASK_RIGHT) {
    keep_low_bytes(emitter, target, bytes);
    shift(emitter, TE_DIGIT_RIGHT, target, op->immediate);
  }
  store(emitter, op, target);
}
