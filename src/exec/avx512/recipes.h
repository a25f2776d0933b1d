/* The recipes, and what they build on. A recipe may use its target, TE_YMM_A and TE_YMM_B, and unless the
 * instruction is TE_FLOATING also TE_YMM_MASK. It must leave TE_YMM_LOW alone while it does the high half. */
#ifndef TE_EXEC_AVX512_RECIPES_H
#define TE_EXEC_AVX512_RECIPES_H

#include "exec/avx512/encodings.h"

/* The variants of te_recipe_mask. */
typedef enum te_mask_operation {
  TE_MASK_MOVE,
  TE_MASK_AND,
  TE_MASK_AND_NOT,
  TE_MASK_OR,
  TE_MASK_XOR,
  TE_MASK_XNOR,
  TE_MASK_ADD,
  TE_MASK_NOT,
  TE_MASK_LEFT,
  TE_MASK_RIGHT,
  TE_MASK_UNPACK,
  TE_MASK_TEST,
  TE_MASK_OR_TEST
} te_mask_operation;

/* The AVX2 instruction with the same opcode. */
te_recipe_fn te_recipe_host;
te_recipe_fn te_recipe_move, te_recipe_broadcast, te_recipe_from_mask, te_recipe_ternary;
te_recipe_fn te_recipe_compare, te_recipe_test;
te_recipe_fn te_recipe_insert, te_recipe_extract, te_recipe_shuffle_quarters, te_recipe_align;
te_recipe_fn te_recipe_permute, te_recipe_permute_dwords;
te_recipe_fn te_recipe_narrow, te_recipe_to_bf16, te_recipe_to_half;
te_recipe_fn te_recipe_dot_bytes, te_recipe_dot_any_bytes, te_recipe_dot_words;

/* An instruction on mask registers. It is whole in itself: it writes its own destination. */
te_recipe_fn te_recipe_mask;

/* The bytes that one host instruction works on. */
static inline uint32_t te_width(const te_vector_op *op) {
  return op->length < 32 ? 16 : 32;
}

/* Where an operand's bytes are from `offset` on. It may emit a store to get them there. */
te_rm te_locate(te_emitter *emitter, const te_vector_op *op, te_vector_operand operand, uint32_t offset);

/* Where all of a vector or memory operand is, in one piece. It may emit a store likewise. */
te_rm te_in_memory(te_emitter *emitter, const te_vector_op *op, te_vector_operand operand);

/* As te_locate for a source, with an embedded broadcast done in `temporary`. */
te_rm te_source_rm(te_emitter *emitter, const te_vector_op *op, te_vector_operand operand, uint32_t offset,
                   uint32_t temporary);

/* The register that holds `rm`: its own, or `temporary`. */
uint32_t te_in_register(te_emitter *emitter, te_rm rm, uint32_t width, uint32_t temporary);

/* Sets each lane of `target` that mask register `mask` selects in that half, and clears the others. */
void te_expand_mask(te_emitter *emitter, uint32_t mask, uint32_t element, uint32_t half, uint32_t target);

#endif
