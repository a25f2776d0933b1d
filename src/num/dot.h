/* The six integer dot products of SPV_KHR_integer_dot_product: their operand rules and their arithmetic. */
#ifndef TE_NUM_DOT_H
#define TE_NUM_DOT_H

#include "num/type.h"
#include <tileemu/xe.h>

/* The operation and its operands' types. Signedness comes from the opcode, never from a type. */
typedef struct te_dot_form {
  tileemu_opcode opcode;
  tileemu_type result, a, b; /* of a component, or of the scalar that packs four */
  tileemu_type accumulator;  /* AccSat forms only */
  uint32_t components;       /* 1 for scalars */
  bool packed;               /* the 4x8 format is given */
} te_dot_form;

typedef enum te_dot_error {
  TE_DOT_VALID,
  TE_DOT_NOT_INTEGER,      /* an operand is not an integer of 8, 16, 32 or 64 bits */
  TE_DOT_COMPONENTS,       /* a vector has 2, 3, 4, 8 or 16 */
  TE_DOT_FORMAT_MISSING,   /* scalars need the packed format */
  TE_DOT_FORMAT_ON_VECTOR, /* and vectors may not have it */
  TE_DOT_PACKED_WIDTH,     /* packed scalars have 32 bits */
  TE_DOT_TYPES_DIFFER,
  TE_DOT_NOT_UNSIGNED,
  TE_DOT_RESULT_NARROW,
  TE_DOT_ACCUMULATOR_TYPE
} te_dot_error;

static inline bool te_dot_saturates(tileemu_opcode opcode) {
  return opcode == TILEEMU_OP_SDOTACCSAT || opcode == TILEEMU_OP_UDOTACCSAT ||
         opcode == TILEEMU_OP_SUDOTACCSAT;
}

te_dot_error te_dot_check(const te_dot_form *form);

/* A valid form needs this as well as TILEEMU_CAPABILITY_DOT_PRODUCT. */
tileemu_capability te_dot_input_capability(const te_dot_form *form);

typedef struct te_dot_result {
  uint64_t bits;
  bool undefined; /* SPIR-V leaves it open; `bits` is then the exact sum, clamped */
} te_dot_result;

/* For a valid form. `a` and `b` are little-endian components; `accumulator` is a bit pattern. */
te_dot_result te_dot(const te_dot_form *form, const uint8_t *a, const uint8_t *b, uint64_t accumulator);

#endif
