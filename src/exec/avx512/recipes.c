/* The recipes for instructions that work lane by lane. */
#include "exec/avx512/recipes.h"

static const te_place ones = {TE_PLACE_STATE, offsetof(te_avx512_state, constants[TE_CONSTANT_ONES]), NULL};
static const te_place zero = {TE_PLACE_STATE, offsetof(te_avx512_state, constants[TE_CONSTANT_ZERO]), NULL};

/* A masked-off lane computes on zeros, which raise no flag. */
static te_place quieted(te_avx512_emitter *emitter, const te_vector_op *op, te_place place,
                        uint32_t temporary) {
  if (!op->mask || !(op->row.traits & TE_FLOAT)) return place;
  te_vex(emitter, TE_VPAND, te_width(op), temporary, TE_YMM_MASK, place);
  return te_register(temporary);
}

static te_place host_last_source(te_avx512_emitter *emitter, const te_vector_op *op, uint32_t half,
                                 uint32_t spare) {
  uint32_t offset = half * 32;
  if (op->row.traits & TE_RESIZE) offset = offset * op->row.source_element / op->row.element;
  if ((op->row.traits & TE_SHIFT) && !op->has_immediate) offset = 0;
  const te_place place = quieted(emitter, op, te_source(emitter, op, op->last, offset, TE_YMM_B), TE_YMM_B);
  if (op->mask && (op->row.traits & TE_DIVIDE)) { /* zero over a quiet NaN raises nothing */
    te_vex(emitter, TE_VPXOR, 32, spare, TE_YMM_MASK, ones);
    te_vex(emitter, TE_VPOR, 32, TE_YMM_B, TE_YMM_B, te_register(spare));
  }
  return place;
}

void te_recipe_host(te_avx512_emitter *emitter, const te_vector_op *op, uint32_t half, uint32_t target) {
  const uint32_t width = te_width(op);
  te_place fields[] = {[TE_FIELD_REG] = te_register(op->digit),
                       [TE_FIELD_VVVV] = te_register(0),
                       [TE_FIELD_RM] = te_register(0)};
  te_place last = host_last_source(emitter, op, half, target);
  /* Some opcodes mean another instruction with memory, and AVX2's shifts by an immediate take none. */
  const bool register_only = op->destination.field == TE_FIELD_VVVV || op->last.field != TE_FIELD_RM ||
                             (op->last.kind == TE_OPERAND_VECTOR && (op->row.traits & TE_SCALAR));
  if (register_only) last = te_register(te_in_register(emitter, last, width, TE_YMM_B));
  fields[op->last.field] = last;
  if (op->first.kind != TE_OPERAND_NONE) {
    const te_place first = quieted(emitter, op, te_locate(emitter, op, op->first, half * 32), TE_YMM_A);
    fields[op->first.field] = te_register(te_in_register(emitter, first, width, TE_YMM_A));
  }
  if (op->row.traits & TE_ACCUMULATE) {
    const te_place old = quieted(emitter, op, te_locate(emitter, op, op->destination, half * 32), target);
    te_vex(emitter, TE_VMOVDQU_LOAD, width, target, 0, old);
  }
  if (op->destination.kind == TE_OPERAND_VECTOR || op->destination.kind == TE_OPERAND_MASK)
    fields[op->destination.field] = te_register(target);
  else if (op->destination.kind != TE_OPERAND_NONE)
    fields[op->destination.field] = te_locate(emitter, op, op->destination, 0);

  const uint32_t reg = (uint32_t)fields[TE_FIELD_REG].offset, vvvv = (uint32_t)fields[TE_FIELD_VVVV].offset;
  const uint32_t immediate = op->immediate >> (op->row.traits & TE_LANE_BITS ? half * 4 : 0);
  if (op->has_immediate)
    te_vex_immediate(emitter, op->opcode, width, reg, vvvv, fields[TE_FIELD_RM], immediate);
  else
    te_vex(emitter, op->opcode, width, reg, vvvv, fields[TE_FIELD_RM]);
}

void te_recipe_move(te_avx512_emitter *emitter, const te_vector_op *op, uint32_t half, uint32_t target) {
  const uint32_t opcode = op->row.traits & TE_ALIGNED ? TE_VMOVDQA_LOAD : TE_VMOVDQU_LOAD;
  te_vex(emitter, opcode, te_width(op), target, 0, te_source(emitter, op, op->last, half * 32, target));
}

/* The source element is the part that repeats. */
void te_recipe_broadcast(te_avx512_emitter *emitter, const te_vector_op *op, uint32_t half, uint32_t target) {
  const uint32_t bytes = op->row.source_element;
  te_place source = te_locate(emitter, op, op->last, 0);
  (void)half;
  if (op->last.kind == TE_OPERAND_GENERAL) {
    te_vex(emitter, TE_VMOVQ_LOAD, 16, target, 0, source);
    source = te_register(target);
  }
  const uint32_t opcode = bytes == 32   ? TE_VMOVDQU_LOAD
                          : bytes == 16 ? TE_VBROADCASTI128
                                        : te_vpbroadcast(bytes);
  te_vex(emitter, opcode, 32, target, 0, source);
}

void te_recipe_from_mask(te_avx512_emitter *emitter, const te_vector_op *op, uint32_t half, uint32_t target) {
  te_expand_mask(emitter, op->last.number, op->row.element, half, target);
}

/* Any function of three bits is an exclusive or of products of them: its algebraic normal form. */
void te_recipe_ternary(te_avx512_emitter *emitter, const te_vector_op *op, uint32_t half, uint32_t target) {
  const uint32_t width = te_width(op);
  const te_place last = te_source(emitter, op, op->last, half * 32, TE_YMM_B);
  const te_place inputs[] = {te_register(te_in_register(emitter, last, width, TE_YMM_B)),
                             te_locate(emitter, op, op->first, half * 32),
                             te_locate(emitter, op, op->destination, half * 32)};
  uint32_t terms = op->immediate;
  terms ^= (terms & 0x55) << 1;
  terms ^= (terms & 0x33) << 2;
  terms ^= (terms & 0x0F) << 4;
  te_vex(emitter, TE_VMOVDQU_LOAD, width, target, 0, terms & 1 ? ones : zero);
  for (uint32_t term = 1; term < 8; term++) {
    if (!(terms >> term & 1)) continue;
    te_place product = inputs[__builtin_ctz(term)];
    for (uint32_t rest = term & (term - 1); rest; rest &= rest - 1) {
      const uint32_t so_far = te_in_register(emitter, product, width, TE_YMM_A);
      te_vex(emitter, TE_VPAND, width, TE_YMM_A, so_far, inputs[__builtin_ctz(rest)]);
      product = te_register(TE_YMM_A);
    }
    te_vex(emitter, TE_VPXOR, width, target, target, product);
  }
}

typedef struct source_pair {
  uint32_t first, last;
} source_pair;

static source_pair load_sources(te_avx512_emitter *emitter, const te_vector_op *op, uint32_t half) {
  const te_place last = te_source(emitter, op, op->last, half * 32, TE_YMM_B);
  source_pair pair;
  pair.last = te_in_register(emitter, last, te_width(op), TE_YMM_B);
  pair.first = te_in_register(emitter, te_locate(emitter, op, op->first, half * 32), te_width(op), TE_YMM_A);
  return pair;
}

/* The variant is whether the lanes are unsigned. */
void te_recipe_compare(te_avx512_emitter *emitter, const te_vector_op *op, uint32_t half, uint32_t target) {
  enum { EQUAL, LESS, LESS_OR_EQUAL, NEVER, NEGATED };
  const uint32_t width = te_width(op), element = op->row.element, relation = op->immediate & 3;
  source_pair pair = load_sources(emitter, op, half);
  if (op->row.variant) {
    const te_place signs = te_constant_place(TE_CONSTANT_SIGNS, 8 * (uint32_t)__builtin_ctz(element));
    te_vex(emitter, te_vpbroadcast(8), width, target, 0, signs);
    te_vex(emitter, TE_VPXOR, width, TE_YMM_A, pair.first, te_register(target));
    te_vex(emitter, TE_VPXOR, width, TE_YMM_B, pair.last, te_register(target));
    pair = (source_pair){TE_YMM_A, TE_YMM_B};
  }
  if (relation == EQUAL)
    te_vex(emitter, te_vpcmpeq(element), width, target, pair.first, te_register(pair.last));
  if (relation == LESS)
    te_vex(emitter, te_vpcmpgt(element), width, target, pair.last, te_register(pair.first));
  if (relation == LESS_OR_EQUAL)
    te_vex(emitter, te_vpcmpgt(element), width, target, pair.first, te_register(pair.last));
  if (relation == NEVER) te_vex(emitter, TE_VMOVDQU_LOAD, width, target, 0, zero);
  if ((relation == LESS_OR_EQUAL) != ((op->immediate & NEGATED) != 0))
    te_vex(emitter, TE_VPXOR, width, target, target, ones);
}

/* The variant is whether a lane must have a common bit, rather than none. */
void te_recipe_test(te_avx512_emitter *emitter, const te_vector_op *op, uint32_t half, uint32_t target) {
  const uint32_t width = te_width(op);
  const source_pair pair = load_sources(emitter, op, half);
  te_vex(emitter, TE_VPAND, width, target, pair.first, te_register(pair.last));
  te_vex(emitter, te_vpcmpeq(op->row.element), width, target, target, zero);
  if (op->row.variant) te_vex(emitter, TE_VPXOR, width, target, target, ones);
}

void te_recipe_dot_words(te_avx512_emitter *emitter, const te_vector_op *op, uint32_t half, uint32_t target) {
  const source_pair pair = load_sources(emitter, op, half);
  te_vex(emitter, TE_VPMADDWD, te_width(op), target, pair.first, te_register(pair.last));
  te_vex(emitter, TE_VPADDD, te_width(op), target, target,
         te_locate(emitter, op, op->destination, half * 32));
}

/* VPMADDUBSW saturates the sum of two products, so the even and the odd bytes go through it apart. */
void te_recipe_dot_bytes(te_avx512_emitter *emitter, const te_vector_op *op, uint32_t half, uint32_t target) {
  const uint32_t width = te_width(op), odd = TE_YMM_MASK;
  const source_pair pair = load_sources(emitter, op, half);
  te_vex(emitter, TE_VPAND, width, target, pair.first, te_pattern_place(TE_PATTERN_EVEN_BYTES));
  te_vex(emitter, TE_VPXOR, width, odd, target, te_register(pair.first));
  te_vex(emitter, TE_VPMADDUBSW, width, target, target, te_register(pair.last));
  te_vex(emitter, TE_VPMADDUBSW, width, odd, odd, te_register(pair.last));
  te_vex(emitter, TE_VPMADDWD, width, target, target, te_pattern_place(TE_PATTERN_WORD_ONES));
  te_vex(emitter, TE_VPMADDWD, width, odd, odd, te_pattern_place(TE_PATTERN_WORD_ONES));
  te_vex(emitter, TE_VPADDD, width, target, target, te_register(odd));
  te_vex(emitter, TE_VPADDD, width, target, target, te_locate(emitter, op, op->destination, half * 32));
}
