/* The recipes for instructions that move data between the halves. */
#include "exec/avx512/helpers/helpers.h"
#include "exec/avx512/recipes.h"

typedef struct quarter {
  te_vector_operand operand;
  uint32_t number;
} quarter;

static void join_quarters(te_emitter *emitter, const te_vector_op *op, quarter low, quarter high,
                          uint32_t target) {
  const te_rm low_place = te_source_rm(emitter, op, low.operand, low.number * 16, TE_YMM_B);
  te_vex(emitter, TE_VMOVDQU_LOAD, 16, target, 0, low_place);
  if (te_result_bytes(op) == 16) return;
  const te_rm high_place = te_source_rm(emitter, op, high.operand, high.number * 16, TE_YMM_B);
  te_vex_immediate(emitter, TE_VINSERTI128, 32, target, target, high_place, 1);
}

/* A quarter that is not chosen can fault too. */
static void touch_memory(te_emitter *emitter, const te_vector_op *op, uint32_t half, uint32_t target) {
  if (te_reads_memory(op) && !op->broadcast)
    te_vex(emitter, TE_VMOVDQU_LOAD, te_width(op), target, 0, te_locate(emitter, op, op->last, half * 32));
}

static quarter inserted_quarter(const te_vector_op *op, uint32_t number) {
  const uint32_t count = op->row.source_element / 16;
  const uint32_t start = op->immediate * count % (op->length / 16);
  return number - start < count ? (quarter){op->last, number - start} : (quarter){op->first, number};
}

void te_recipe_insert(te_emitter *emitter, const te_vector_op *op, uint32_t half, uint32_t target) {
  join_quarters(emitter, op, inserted_quarter(op, 2 * half), inserted_quarter(op, 2 * half + 1), target);
}

void te_recipe_extract(te_emitter *emitter, const te_vector_op *op, uint32_t half, uint32_t target) {
  const uint32_t bytes = op->destination.bytes;
  (void)half;
  te_vex(emitter, TE_VMOVDQU_LOAD, bytes, target, 0,
         te_locate(emitter, op, op->last, op->immediate * bytes % op->length));
}

static quarter shuffled_quarter(const te_vector_op *op, uint32_t number) {
  if (op->length == 32) return (quarter){number ? op->last : op->first, op->immediate >> number & 1};
  return (quarter){number >= 2 ? op->last : op->first, op->immediate >> 2 * number & 3};
}

void te_recipe_shuffle_quarters(te_emitter *emitter, const te_vector_op *op, uint32_t half, uint32_t target) {
  touch_memory(emitter, op, half, target);
  join_quarters(emitter, op, shuffled_quarter(op, 2 * half), shuffled_quarter(op, 2 * half + 1), target);
}

/* Of the last source followed by the first. */
static quarter joined_quarter(const te_vector_op *op, uint32_t number) {
  const uint32_t count = op->length / 16;
  return number < count ? (quarter){op->last, number} : (quarter){op->first, (number - count) % count};
}

void te_recipe_align(te_emitter *emitter, const te_vector_op *op, uint32_t half, uint32_t target) {
  const uint32_t bytes = (uint32_t)op->immediate * op->row.element % op->length;
  const uint32_t start = bytes / 16 + 2 * half;
  touch_memory(emitter, op, half, target);
  join_quarters(emitter, op, joined_quarter(op, start), joined_quarter(op, start + 1), target);
  if (bytes % 16 == 0) return;
  join_quarters(emitter, op, joined_quarter(op, start + 1), joined_quarter(op, start + 2), TE_YMM_A);
  te_vex_immediate(emitter, TE_VPALIGNR, te_width(op), target, TE_YMM_A, te_register_rm(target), bytes % 16);
}

/* Replaces the lanes of `target` whose index has `bit` set. This uses up the indices in TE_YMM_A. */
static void choose_by_bit(te_emitter *emitter, uint32_t bit, uint32_t target, uint32_t other) {
  te_vex_immediate(emitter, TE_DWORD_SHIFTS, 32, TE_DIGIT_LEFT, TE_YMM_A, te_register_rm(TE_YMM_A), 31 - bit);
  te_vex_immediate(emitter, TE_VBLENDVPS, 32, target, target, te_register_rm(other), TE_YMM_A << 4);
}

/* Looks the indices in TE_YMM_A up in one whole operand. */
static void look_up_dwords(te_emitter *emitter, const te_vector_op *op, te_vector_operand table,
                           uint32_t target) {
  if (op->length == 16) {
    const uint32_t low = te_in_register(emitter, te_source_rm(emitter, op, table, 0, target), 16, target);
    te_vex_immediate(emitter, TE_VINSERTI128, 32, target, low, te_register_rm(low), 1);
    te_vex(emitter, TE_VPERMD, 32, target, TE_YMM_A, te_register_rm(target));
    return;
  }
  te_vex(emitter, TE_VPERMD, 32, target, TE_YMM_A, te_source_rm(emitter, op, table, 0, target));
  if (op->length == 32) return;
  te_vex(emitter, TE_VPERMD, 32, TE_YMM_MASK, TE_YMM_A, te_source_rm(emitter, op, table, 32, TE_YMM_MASK));
  choose_by_bit(emitter, 3, target, TE_YMM_MASK);
}

void te_recipe_permute_dwords(te_emitter *emitter, const te_vector_op *op, uint32_t half, uint32_t target) {
  const bool over_index = op->row.variant == TE_PERMUTE_OVER_INDEX;
  const te_rm index = te_locate(emitter, op, over_index ? op->destination : op->first, half * 32);
  te_vex(emitter, TE_VMOVDQU_LOAD, 32, TE_YMM_A, 0, index);
  if (op->row.variant == TE_PERMUTE_ONE) {
    look_up_dwords(emitter, op, op->last, target);
    return;
  }
  look_up_dwords(emitter, op, over_index ? op->first : op->destination, target);
  te_vex(emitter, TE_VMOVDQU_LOAD, 32, TE_YMM_A, 0, index);
  look_up_dwords(emitter, op, op->last, TE_YMM_B);
  te_vex(emitter, TE_VMOVDQU_LOAD, 32, TE_YMM_A, 0, index);
  choose_by_bit(emitter, (uint32_t)__builtin_ctz(op->lanes), target, TE_YMM_B);
}

/* Turns the lane indices in TE_YMM_A into byte indices below `table_bytes`. */
static void make_byte_indices(te_emitter *emitter, uint32_t element, uint32_t table_bytes) {
  const te_pattern below = TE_PATTERN_BELOW_16 + __builtin_ctz(table_bytes / 16);
  const te_constant_row starts = element == 2 ? TE_CONSTANT_WORD_STARTS : TE_CONSTANT_QWORD_STARTS;
  if (element > 1) {
    te_vex_immediate(emitter, TE_WORD_SHIFTS, 32, TE_DIGIT_LEFT, TE_YMM_A, te_register_rm(TE_YMM_A),
                     (uint32_t)__builtin_ctz(element));
    te_vex(emitter, TE_VPSHUFB, 32, TE_YMM_A, TE_YMM_A, te_constant_rm(starts, 0));
    te_vex(emitter, TE_VPOR, 32, TE_YMM_A, TE_YMM_A, te_constant_rm(starts + 1, 0));
  }
  te_vex(emitter, TE_VPAND, 32, TE_YMM_A, TE_YMM_A, te_pattern_rm(below));
}

/* Adds to `target` the bytes whose index in TE_YMM_A falls in this operand, and takes its length off each
 * index. The saturating add sets the top bit, for which VPSHUFB gives zero, outside the 16 bytes at hand. */
static void look_up_bytes(te_emitter *emitter, const te_vector_op *op, te_vector_operand table,
                          uint32_t target) {
  const bool repeated = table.kind == TE_IN_MEMORY && op->broadcast;
  te_rm part = te_in_memory(emitter, op, table);
  for (uint32_t i = 0; i < op->length / 16U; i++, part.offset += repeated ? 0 : 16) {
    te_vex(emitter, repeated ? te_vpbroadcast(table.bytes) : TE_VBROADCASTI128, 32, TE_YMM_B, 0, part);
    te_vex(emitter, TE_VPADDUSB, 32, TE_YMM_MASK, TE_YMM_A, te_pattern_rm(TE_PATTERN_PAST_16));
    te_vex(emitter, TE_VPSHUFB, 32, TE_YMM_B, TE_YMM_B, te_register_rm(TE_YMM_MASK));
    te_vex(emitter, TE_VPOR, 32, target, target, te_register_rm(TE_YMM_B));
    te_vex(emitter, TE_VPSUBB, 32, TE_YMM_A, TE_YMM_A, te_pattern_rm(TE_PATTERN_16));
  }
}

/* For bytes, words and qwords. The form with an immediate is AVX2's own. */
void te_recipe_permute(te_emitter *emitter, const te_vector_op *op, uint32_t half, uint32_t target) {
  const bool two = op->row.variant != TE_PERMUTE_ONE, over_index = op->row.variant == TE_PERMUTE_OVER_INDEX;
  if (op->has_immediate) {
    te_recipe_host(emitter, op, half, target);
    return;
  }
  te_vex(emitter, TE_VMOVDQU_LOAD, 32, TE_YMM_A, 0,
         te_locate(emitter, op, over_index ? op->destination : op->first, half * 32));
  make_byte_indices(emitter, op->row.element, two ? 2U * op->length : op->length);
  te_vex(emitter, TE_VPXOR, 16, target, target, te_register_rm(target));
  if (two) look_up_bytes(emitter, op, over_index ? op->first : op->destination, target);
  look_up_bytes(emitter, op, op->last, target);
}
