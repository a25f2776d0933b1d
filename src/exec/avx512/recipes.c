/* The recipes for instructions that work lane by lane. */
#include "exec/avx512/recipes.h"
#include "exec/avx512/helpers/helpers.h"

static const te_rm ones = {TE_RM_STATE, offsetof(te_avx512_state, constants[TE_CONSTANT_ONES]), NULL};
static const te_rm zero = {TE_RM_STATE, offsetof(te_avx512_state, constants[TE_CONSTANT_ZERO]), NULL};

/* A masked-off lane computes on zeros, which raise no flag. */
static te_rm quieted(te_emitter *emitter, const te_vector_op *op, te_rm rm, uint32_t temporary) {
  if (!op->mask || !(op->row.traits & TE_FLOATING)) return rm;
  te_vex(emitter, TE_VPAND, te_width(op), temporary, TE_YMM_MASK, rm);
  return te_register_rm(temporary);
}

static te_rm host_last_source(te_emitter *emitter, const te_vector_op *op, uint32_t half, uint32_t spare) {
  uint32_t offset = half * 32;
  if (op->row.traits & TE_RESIZE) offset = offset * op->row.source_element / op->row.element;
  if ((op->row.traits & TE_SHIFT) && !op->has_immediate) offset = 0;
  const te_rm rm = quieted(emitter, op, te_source_rm(emitter, op, op->last, offset, TE_YMM_B), TE_YMM_B);
  if (op->mask && (op->row.traits & TE_DIVIDE)) { /* zero over a quiet NaN raises nothing */
    te_vex(emitter, TE_VPXOR, 32, spare, TE_YMM_MASK, ones);
    te_vex(emitter, TE_VPOR, 32, TE_YMM_B, TE_YMM_B, te_register_rm(spare));
  }
  return rm;
}

void te_recipe_host(te_emitter *emitter, const te_vector_op *op, uint32_t half, uint32_t target) {
  const uint32_t width = te_width(op);
  te_rm fields[] = {[TE_VEX_REG] = te_register_rm(op->digit),
                    [TE_VEX_VVVV] = te_register_rm(0),
                    [TE_VEX_RM] = te_register_rm(0)};
  te_rm last = host_last_source(emitter, op, half, target);
  /* Some opcodes mean another instruction with memory, and AVX2's shifts by an immediate take none. */
  const bool register_only = op->destination.field == TE_VEX_VVVV || op->last.field != TE_VEX_RM ||
                             (op->last.kind == TE_IN_VECTOR && (op->row.traits & TE_SCALAR));
  if (register_only) last = te_register_rm(te_in_register(emitter, last, width, TE_YMM_B));
  fields[op->last.field] = last;
  if (op->first.kind != TE_IN_NONE) {
    const te_rm first = quieted(emitter, op, te_locate(emitter, op, op->first, half * 32), TE_YMM_A);
    fields[op->first.field] = te_register_rm(te_in_register(emitter, first, width, TE_YMM_A));
  }
  if (op->row.traits & TE_ACCUMULATE) {
    const te_rm old = quieted(emitter, op, te_locate(emitter, op, op->destination, half * 32), target);
    te_vex(emitter, TE_VMOVDQU_LOAD, width, target, 0, old);
  }
  if (op->destination.kind == TE_IN_VECTOR || op->destination.kind == TE_IN_MASK)
    fields[op->destination.field] = te_register_rm(target);
  else if (op->destination.kind != TE_IN_NONE)
    fields[op->destination.field] = te_locate(emitter, op, op->destination, 0);

  const uint32_t reg = (uint32_t)fields[TE_VEX_REG].offset, vvvv = (uint32_t)fields[TE_VEX_VVVV].offset;
  const uint32_t immediate = op->immediate >> (op->row.traits & TE_LANE_BITS ? half * 4 : 0);
  if (op->has_immediate)
    te_vex_immediate(emitter, op->opcode, width, reg, vvvv, fields[TE_VEX_RM], immediate);
  else
    te_vex(emitter, op->opcode, width, reg, vvvv, fields[TE_VEX_RM]);
}

void te_recipe_move(te_emitter *emitter, const te_vector_op *op, uint32_t half, uint32_t target) {
  const uint32_t opcode = op->row.traits & TE_ALIGNED ? TE_VMOVDQA_LOAD : TE_VMOVDQU_LOAD;
  te_vex(emitter, opcode, te_width(op), target, 0, te_source_rm(emitter, op, op->last, half * 32, target));
}

/* The source element is the part that repeats. */
void te_recipe_broadcast(te_emitter *emitter, const te_vector_op *op, uint32_t half, uint32_t target) {
  const uint32_t bytes = op->row.source_element;
  te_rm source = te_locate(emitter, op, op->last, 0);
  (void)half;
  if (op->last.kind == TE_IN_GENERAL) {
    te_vex(emitter, TE_VMOVQ_LOAD, 16, target, 0, source);
    source = te_register_rm(target);
  }
  const uint32_t opcode = bytes == 32   ? TE_VMOVDQU_LOAD
                          : bytes == 16 ? TE_VBROADCASTI128
                                        : te_vpbroadcast(bytes);
  te_vex(emitter, opcode, 32, target, 0, source);
}

void te_recipe_from_mask(te_emitter *emitter, const te_vector_op *op, uint32_t half, uint32_t target) {
  te_expand_mask(emitter, op->last.number, op->row.element, half, target);
}

/* Any function of three bits is an exclusive or of products of them: its algebraic normal form. */
void te_recipe_ternary(te_emitter *emitter, const te_vector_op *op, uint32_t half, uint32_t target) {
  const uint32_t width = te_width(op);
  const te_rm last = te_source_rm(emitter, op, op->last, half * 32, TE_YMM_B);
  const te_rm inputs[] = {te_register_rm(te_in_register(emitter, last, width, TE_YMM_B)),
                          te_locate(emitter, op, op->first, half * 32),
                          te_locate(emitter, op, op->destination, half * 32)};
  uint32_t terms = op->immediate;
  terms ^= (terms & 0x55) << 1;
  terms ^= (terms & 0x33) << 2;
  terms ^= (terms & 0x0F) << 4;
  te_vex(emitter, TE_VMOVDQU_LOAD, width, target, 0, terms & 1 ? ones : zero);
  for (uint32_t term = 1; term < 8; term++) {
    if (!(terms >> term & 1)) continue;
    te_rm product = inputs[__builtin_ctz(term)];
    for (uint32_t rest = term & (term - 1); rest; rest &= rest - 1) {
      const uint32_t so_far = te_in_register(emitter, product, width, TE_YMM_A);
      te_vex(emitter, TE_VPAND, width, TE_YMM_A, so_far, inputs[__builtin_ctz(rest)]);
      product = te_register_rm(TE_YMM_A);
    }
    te_vex(emitter, TE_VPXOR, width, target, target, product);
  }
}

typedef struct source_pair {
  uint32_t first, last;
} source_pair;

static source_pair load_sources(te_emitter *emitter, const te_vector_op *op, uint32_t half) {
  const te_rm last = te_source_rm(emitter, op, op->last, half * 32, TE_YMM_B);
  source_pair pair;
  pair.last = te_in_register(emitter, last, te_width(op), TE_YMM_B);
  pair.first = te_in_register(emitter, te_locate(emitter, op, op->first, half * 32), te_width(op), TE_YMM_A);
  return pair;
}

/* The variant is whether the lanes are unsigned. */
void te_recipe_compare(te_emitter *emitter, const te_vector_op *op, uint32_t half, uint32_t target) {
  enum { EQUAL, LESS, LESS_OR_EQUAL, NEVER, NEGATED };
  const uint32_t width = te_width(op), element = op->row.element, relation = op->immediate & 3;
  source_pair pair = load_sources(emitter, op, half);
  if (op->row.variant) {
    const te_rm signs = te_constant_rm(TE_CONSTANT_SIGNS, 8 * (uint32_t)__builtin_ctz(element));
    te_vex(emitter, te_vpbroadcast(8), width, target, 0, signs);
    te_vex(emitter, TE_VPXOR, width, TE_YMM_A, pair.first, te_register_rm(target));
    te_vex(emitter, TE_VPXOR, width, TE_YMM_B, pair.last, te_register_rm(target));
    pair = (source_pair){TE_YMM_A, TE_YMM_B};
  }
  if (relation == EQUAL)
    te_vex(emitter, te_vpcmpeq(element), width, target, pair.first, te_register_rm(pair.last));
  if (relation == LESS)
    te_vex(emitter, te_vpcmpgt(element), width, target, pair.last, te_register_rm(pair.first));
  if (relation == LESS_OR_EQUAL)
    te_vex(emitter, te_vpcmpgt(element), width, target, pair.first, te_register_rm(pair.last));
  if (relation == NEVER) te_vex(emitter, TE_VMOVDQU_LOAD, width, target, 0, zero);
  if ((relation == LESS_OR_EQUAL) != ((op->immediate & NEGATED) != 0))
    te_vex(emitter, TE_VPXOR, width, target, target, ones);
}

/* The variant is whether a lane must have a common bit, rather than none. */
void te_recipe_test(te_emitter *emitter, const te_vector_op *op, uint32_t half, uint32_t target) {
  const uint32_t width = te_width(op);
  const source_pair pair = load_sources(emitter, op, half);
  te_vex(emitter, TE_VPAND, width, target, pair.first, te_register_rm(pair.last));
  te_vex(emitter, te_vpcmpeq(op->row.element), width, target, target, zero);
  if (op->row.variant) te_vex(emitter, TE_VPXOR, width, target, target, ones);
}

void te_recipe_dot_words(te_emitter *emitter, const te_vector_op *op, uint32_t half, uint32_t target) {
  const source_pair pair = load_sources(emitter, op, half);
  te_vex(emitter, TE_VPMADDWD, te_width(op), target, pair.first, te_register_rm(pair.last));
  te_vex(emitter, TE_VPADDD, te_width(op), target, target,
         te_locate(emitter, op, op->destination, half * 32));
}

/* VPMADDUBSW saturates the sum of two products, so the even and the odd bytes go through it apart. */
void te_recipe_dot_bytes(te_emitter *emitter, const te_vector_op *op, uint32_t half, uint32_t target) {
  const uint32_t width = te_width(op), odd = TE_YMM_MASK;
  const source_pair pair = load_sources(emitter, op, half);
  te_vex(emitter, TE_VPAND, width, target, pair.first, te_pattern_rm(TE_PATTERN_EVEN_BYTES));
  te_vex(emitter, TE_VPXOR, width, odd, target, te_register_rm(pair.first));
  te_vex(emitter, TE_VPMADDUBSW, width, target, target, te_register_rm(pair.last));
  te_vex(emitter, TE_VPMADDUBSW, width, odd, odd, te_register_rm(pair.last));
  te_vex(emitter, TE_VPMADDWD, width, target, target, te_pattern_rm(TE_PATTERN_WORD_ONES));
  te_vex(emitter, TE_VPMADDWD, width, odd, odd, te_pattern_rm(TE_PATTERN_WORD_ONES));
  te_vex(emitter, TE_VPADDD, width, target, target, te_register_rm(odd));
  te_vex(emitter, TE_VPADDD, width, target, target, te_locate(emitter, op, op->destination, half * 32));
}

/* Extends the even or the odd bytes to words. */
static void extend_bytes(te_emitter *emitter, uint32_t to, uint32_t from, bool odd, bool is_unsigned) {
  if (!odd) te_vex_immediate(emitter, TE_WORD_SHIFTS, 32, TE_DIGIT_LEFT, to, te_register_rm(from), 8);
  te_vex_immediate(emitter, TE_WORD_SHIFTS, 32, is_unsigned ? TE_DIGIT_RIGHT : TE_DIGIT_RIGHT_SIGNED, to,
                   te_register_rm(odd ? from : to), 8);
}

void te_recipe_dot_any_bytes(te_emitter *emitter, const te_vector_op *op, uint32_t half, uint32_t target) {
  const uint32_t width = te_width(op);
  const source_pair pair = load_sources(emitter, op, half);
  for (uint32_t odd = 0; odd < 2; odd++) {
    const uint32_t first = odd ? TE_YMM_A : target, last = odd ? TE_YMM_B : TE_YMM_MASK;
    extend_bytes(emitter, first, pair.first, odd, op->row.variant & TE_FIRST_UNSIGNED);
    extend_bytes(emitter, last, pair.last, odd, op->row.variant & TE_LAST_UNSIGNED);
    te_vex(emitter, TE_VPMADDWD, width, first, first, te_register_rm(last));
  }
  te_vex(emitter, TE_VPADDD, width, target, target, te_register_rm(TE_YMM_A));
  te_vex(emitter, TE_VPADDD, width, target, target, te_locate(emitter, op, op->destination, half * 32));
}
