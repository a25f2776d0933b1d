/* The shapes that the Xe instructions take, under each set of rules. */
#ifndef TE_CORE_XE_SHAPES_H
#define TE_CORE_XE_SHAPES_H

#include "core/op.h"

static inline bool te_is_element_width(uint32_t bits) {
  return bits == 8 || bits == 16 || bits == 32 || bits == 64;
}

typedef enum te_block_kind {
  TE_BLOCK_LOAD,
  TE_BLOCK_TRANSFORM,
  TE_BLOCK_TRANSPOSE,
  TE_BLOCK_STORE,
  TE_BLOCK_PREFETCH,
  TE_BLOCK_KIND_COUNT
} te_block_kind;

/* Every combination of these widths, heights and counts is legal. Bit n - 1 of a set stands for n. */
typedef struct te_block_family {
  te_block_kind kind;
  uint32_t element_bits;
  uint64_t widths, heights, counts;
} te_block_family;

/* Walks a rule set, from index 0 until false. No two families share a shape. */
bool te_block_family_at(tileemu_target target, tileemu_rules rules, uint32_t index, te_block_family *family);

typedef struct te_block_form {
  tileemu_opcode opcode;
  te_block_shape shape;
} te_block_form;

uint32_t te_block_family_size(const te_block_family *family);
te_block_form te_block_family_member(const te_block_family *family, uint32_t index);

/* TE_BLOCK_KIND_COUNT for modifiers that the instruction never takes. */
te_block_kind te_block_kind_of(tileemu_opcode opcode, const te_block_shape *shape);

/* Walks a rule set shape by shape. TILEEMU_RULES_UARCH gives the OpenCL builtins, on every target. */
bool te_block_form_at(tileemu_target target, tileemu_rules rules, uint32_t index, te_block_form *form);

bool te_block_legal(tileemu_target target, tileemu_rules rules, tileemu_opcode opcode,
                    const te_block_shape *shape);

typedef struct te_dpas_form {
  tileemu_type d, c, b, a;
  uint32_t rows;
} te_dpas_form;

/* The matrix builtins of OpenCL, from index 0 until false. */
bool te_khronos_multiply_at(uint32_t index, te_dpas_form *form);

enum {
  TE_MAX_MATRIX_SIDE = 1 << 24,
  TE_MAX_LANE_ELEMENTS = 16, /* in a gather, a scatter or a tile of local memory */
  TE_MAX_TILE_ELEMENTS = TE_MAX_LANE_ELEMENTS * TE_SUBGROUP_SIZE,
  TE_MAX_RUN_ELEMENTS = 64 /* in the block form of a gather or scatter */
};

/* `hw` takes only what fits one message. */
bool te_lanes_legal(tileemu_rules rules, const te_lanes_shape *shape);

#endif
