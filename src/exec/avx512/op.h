/* A vector instruction as the companion sees it, and the table row that says how it is done. */
#ifndef TE_EXEC_AVX512_OP_H
#define TE_EXEC_AVX512_OP_H

#include "exec/avx512/avx512.h"

enum { TE_NO_ROUNDING = 0xFF };

typedef enum te_vector_operand_kind {
  TE_IN_NONE,
  TE_IN_VECTOR,
  TE_IN_MASK,
  TE_IN_GENERAL,
  TE_IN_MEMORY
} te_vector_operand_kind;

/* The field of the encoding that names an operand. */
typedef enum te_vex_field { TE_VEX_REG, TE_VEX_VVVV, TE_VEX_RM } te_vex_field;

typedef struct te_vector_operand {
  uint8_t kind, field; /* te_vector_operand_kind, te_vex_field */
  uint8_t number, bytes;
} te_vector_operand;

typedef enum te_trait {
  TE_FLOATING = 1 << 0,   /* can raise MXCSR flags, which a masked-off lane must not */
  TE_SCALAR = 1 << 1,     /* one lane; the rest of the 128 bits is carried over */
  TE_RESIZE = 1 << 2,     /* as many lanes in as out, so the wider element decides how many */
  TE_WHOLE = 1 << 3,      /* reads all of its memory operand whatever the mask */
  TE_ACCUMULATE = 1 << 4, /* the destination is a source too */
  TE_ALIGNED = 1 << 5,
  TE_BLEND = 1 << 6,      /* masked-off lanes come from the first source */
  TE_PACKED = 1 << 7,     /* memory holds the active lanes without gaps */
  TE_INDEXED = 1 << 8,    /* a gather or scatter */
  TE_FLAGS_ONLY = 1 << 9, /* no destination: the first operand is a source */
  TE_PART = 1 << 10,      /* the destination is a part of the source */
  TE_SHIFT = 1 << 11,     /* a second source is one count for every lane */
  TE_DIVIDE = 1 << 12,    /* zero is no harmless stand-in for the last source */
  TE_VEX_W0 = 1 << 13,    /* the AVX2 twin has W clear */
  TE_LANE_BITS = 1 << 14, /* the immediate has a bit for each lane */
  TE_IF_NIBBLE = 1 << 15, /* the recipe is right only for an immediate under 16 */
  TE_IF_WIDEST = 1 << 16, /* the recipe is right only for 512 bits */
  TE_SILENT = 1 << 17,    /* it rounds to nearest, and neither reads nor changes MXCSR */
  TE_BFLOAT = 1 << 18     /* its 2-byte numbers are bf16, whose subnormals count as zero */
} te_trait;

typedef struct te_vector_op te_vector_op;
typedef struct te_vector_call te_vector_call;

/* A recipe emits AVX2 code that leaves one 256-bit half of the unmasked result in ymm `target`. */
typedef void te_recipe_fn(te_emitter *emitter, const te_vector_op *op, uint32_t half, uint32_t target);

/* A helper computes the whole unmasked result in C. */
typedef void te_helper_fn(te_vector_call *call);

typedef struct te_vector_row {
  te_recipe_fn *recipe; /* preferred where it applies */
  te_helper_fn *helper;
  uint32_t traits;                 /* te_trait bits */
  uint8_t element, source_element; /* in bytes; `element` is what one mask bit governs */
  uint8_t variant;                 /* for a recipe or helper that serves several instructions */
} te_vector_row;

/* Emitted code carries a copy of this for each call to C. */
struct te_vector_op {
  te_vector_row row;
  te_operand_address address;
  te_vector_operand destination, first, last; /* with one source, `first` is none */
  uint8_t length;                             /* the vector length in bytes */
  uint8_t lanes;
  uint8_t mask; /* 0 is none */
  uint8_t immediate;
  uint8_t rounding; /* as in MXCSR, or TE_NO_ROUNDING */
  bool has_immediate, zeroing, broadcast, suppress_exceptions;
  bool legacy;     /* an SSE encoding, which keeps the bits above 128 */
  uint8_t digit;   /* ModRM.reg, where it extends the opcode */
  uint16_t opcode; /* as TE_VEX spells it */
};

/* NULL if the instruction is not implemented. */
const te_vector_row *te_vector_row_of(ZydisMnemonic mnemonic);

/* False if the instruction, or this form of it, is not implemented. */
bool te_describe_vector_op(const ZydisDecodedInstruction *instruction, const ZydisDecodedOperand *operands,
                           uint64_t pc, te_vector_op *op);

/* How many bytes of a destination register the instruction computes; it zeroes the rest. */
static inline uint32_t te_result_bytes(const te_vector_op *op) {
  return op->row.traits & TE_SCALAR ? 16 : (uint32_t)op->lanes * op->row.element;
}

static inline bool te_reads_memory(const te_vector_op *op) {
  return op->last.kind == TE_IN_MEMORY;
}

static inline bool te_writes_memory(const te_vector_op *op) {
  return op->destination.kind == TE_IN_MEMORY;
}

#endif
