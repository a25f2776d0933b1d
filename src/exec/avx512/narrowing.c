/* The recipes that make narrower lanes of a whole 512-bit source. */
#include "exec/avx512/helpers/helpers.h"
#include "exec/avx512/recipes.h"

/* Packing works within 128 bits, and this puts the four results in order. */
static void pack(te_emitter *emitter, uint32_t opcode, uint32_t target, uint32_t high) {
  te_vex(emitter, opcode, 32, target, target, te_register_rm(high));
  te_vex_immediate(emitter, TE_VPERMQ, 32, target, 0, te_register_rm(target), 0xD8);
}

/* Unless the lanes saturate as signed, they are first brought into the range that an unsigned pack keeps. */
static void limit(te_emitter *emitter, const te_vector_op *op, uint32_t half, uint32_t to) {
  const bool words = op->row.source_element == 2;
  const te_pattern largest = words                  ? TE_PATTERN_EVEN_BYTES
                             : op->row.element == 1 ? TE_PATTERN_LOW_BYTE
                                                    : TE_PATTERN_LOW_WORD;
  te_vex(emitter, TE_VMOVDQU_LOAD, 32, to, 0, te_locate(emitter, op, op->last, half * 32));
  if (op->row.variant == TE_TRUNCATE) te_vex(emitter, TE_VPAND, 32, to, to, te_pattern_rm(largest));
  if (op->row.variant == TE_SATURATE_UNSIGNED)
    te_vex(emitter, words ? TE_VPMINUW : TE_VPMINUD, 32, to, to, te_pattern_rm(largest));
}

void te_recipe_narrow(te_emitter *emitter, const te_vector_op *op, uint32_t half, uint32_t target) {
  const bool is_signed = op->row.variant == TE_SATURATE_SIGNED;
  const uint32_t to_bytes = is_signed ? TE_VPACKSSWB : TE_VPACKUSWB;
  const uint32_t to_words = is_signed ? TE_VPACKSSDW : TE_VPACKUSDW;
  (void)half;
  limit(emitter, op, 0, target);
  limit(emitter, op, 1, TE_YMM_B);
  pack(emitter, op->row.source_element == 2 ? to_bytes : to_words, target, TE_YMM_B);
  if (op->row.source_element / op->row.element == 4) pack(emitter, to_bytes, target, target);
}

static void shift(te_emitter *emitter, uint32_t digit, uint32_t to, uint32_t from, uint32_t bits) {
  te_vex_immediate(emitter, TE_DWORD_SHIFTS, 32, digit, to, te_register_rm(from), bits);
}

/* Rounds to nearest even, quiets a NaN and flushes a subnormal. Each result is in a dword of its own. */
static void round_to_bf16(te_emitter *emitter, te_rm singles, uint32_t to) {
  const uint32_t x = TE_YMM_A, rounded = TE_YMM_B, special = TE_YMM_MASK;
  te_vex(emitter, TE_VMOVDQU_LOAD, 32, x, 0, singles);
  shift(emitter, TE_DIGIT_LEFT, rounded, x, 15);
  shift(emitter, TE_DIGIT_RIGHT, rounded, rounded, 31);
  te_vex(emitter, TE_VPADDD, 32, rounded, rounded, te_register_rm(x));
  te_vex(emitter, TE_VPADDD, 32, rounded, rounded, te_pattern_rm(TE_PATTERN_UNDER_HALF));
  te_vex(emitter, TE_VPAND, 32, special, x, te_pattern_rm(TE_PATTERN_MAGNITUDE));
  te_vex(emitter, te_vpcmpgt(4), 32, special, special, te_pattern_rm(TE_PATTERN_EXPONENT));
  te_vex(emitter, TE_VPOR, 32, x, x, te_pattern_rm(TE_PATTERN_QUIET));
  te_vex_immediate(emitter, TE_VBLENDVPS, 32, rounded, rounded, te_register_rm(x), special << 4);
  te_vex(emitter, TE_VPAND, 32, special, x, te_pattern_rm(TE_PATTERN_EXPONENT));
  te_vex(emitter, te_vpcmpeq(4), 32, special, special, te_constant_rm(TE_CONSTANT_ZERO, 0));
  shift(emitter, TE_DIGIT_RIGHT, special, special, 1);
  te_vex(emitter, TE_VPANDN, 32, rounded, special, te_register_rm(rounded));
  shift(emitter, TE_DIGIT_RIGHT, to, rounded, 16);
}

/* With two sources, the last gives the low half. */
void te_recipe_to_bf16(te_emitter *emitter, const te_vector_op *op, uint32_t half, uint32_t target) {
  const te_vector_operand source = half ? op->first : op->last;
  round_to_bf16(emitter, te_source_rm(emitter, op, source, 0, TE_YMM_A), target);
  round_to_bf16(emitter, te_source_rm(emitter, op, source, 32, TE_YMM_A), TE_YMM_B);
  pack(emitter, TE_VPACKUSDW, target, TE_YMM_B);
}

void te_recipe_to_half(te_emitter *emitter, const te_vector_op *op, uint32_t half, uint32_t target) {
  (void)half;
  for (uint32_t part = 0; part < 2; part++) {
    const uint32_t singles =
        te_in_register(emitter, te_locate(emitter, op, op->last, part * 32), 32, TE_YMM_A);
    te_vex_immediate(emitter, TE_VCVTPS2PH, 32, singles, 0, te_register_rm(part ? TE_YMM_B : target),
                     op->immediate & 7);
  }
  te_vex_immediate(emitter, TE_VINSERTI128, 32, target, target, te_register_rm(TE_YMM_B), 1);
}
