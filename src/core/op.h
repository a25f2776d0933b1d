/* An op: one instruction with its operands resolved. */
#ifndef TE_CORE_OP_H
#define TE_CORE_OP_H

#include "core/form.h"
#include "core/target.h"
#include "core/xe/op.h"

/* A union is as large as its largest member, so this one measures the highest id. */
union te_opcode_ruler {
#define TE_OP(NAME, ...) char up_to_##NAME[TILEEMU_OP_##NAME + 1];
#include "core/ops.def"
};

enum { TE_OPCODE_LIMIT = sizeof(union te_opcode_ruler) };

/* Where an op came from: a key that only its front end can turn into a file and line. 0 is unknown. */
typedef uint64_t te_site;

typedef struct te_amx_operands {
  uint64_t address;
  int64_t stride;
  uint64_t segment_base; /* with address32 only: added after each row's address wraps at 2^32 */
  TE_AMX_NUMBERS;
  bool address32;
} te_amx_operands;

typedef struct te_op {
  tileemu_opcode opcode;
  te_site site;
  union {
    te_amx_operands amx;
    te_dpas_operands dpas;
    te_block_operands block;
    te_lanes_operands lanes;
    te_matrix_operands matrix;
    te_dot_operands dot;
  };
} te_op;

typedef enum te_prefix { TE_PREFIX_NP, TE_PREFIX_66, TE_PREFIX_F3, TE_PREFIX_F2 } te_prefix;

/* With APX, a VEX instruction that has a memory operand can also be encoded with EVEX. Xe's have no scheme.
 */
typedef enum te_x86_scheme { TE_SCHEME_NONE, TE_SCHEME_VEX, TE_SCHEME_EVEX } te_x86_scheme;

typedef struct te_x86_code {
  uint8_t map;
  te_prefix prefix;
  uint8_t byte;
} te_x86_code;

typedef enum te_op_action {
  TE_ACTION_CONFIGURE, /* which zeroes every tile */
  TE_ACTION_STORE_CONFIG,
  TE_ACTION_ZERO,
  TE_ACTION_LOAD,
  TE_ACTION_STORE,
  TE_ACTION_PREFETCH,
  TE_ACTION_MULTIPLY,
  TE_ACTION_MOVE, /* between registers, perhaps converting */
  TE_ACTION_DOT,
  TE_ACTION_COUNT
} te_op_action;

/* A row of ops.def. `mnemonic` is NULL for an id that no instruction has. */
typedef struct te_op_info {
  const char *mnemonic;
  te_form form;
  te_op_action action;
  te_feature feature;
  te_x86_scheme scheme;
  te_x86_code code, immediate_code; /* the second is for a row number in imm8; map 0 if there is none */
  uint8_t length;                   /* as L'L encodes it */
  bool w;
  bool streaming;       /* a load with the T1 hint */
  uint8_t result_shift; /* where in its dword a narrowed element goes */
  te_amx_math math;
  tileemu_type result_type, a_type, b_type;
} te_op_info;

extern const te_op_info te_ops[TE_OPCODE_LIMIT];

static inline bool te_opcode_valid(uint64_t id) {
  return id < TE_OPCODE_LIMIT && te_ops[id].mnemonic;
}

static inline bool te_opcode_is_xe(tileemu_opcode opcode) {
  return te_ops[opcode].scheme == TE_SCHEME_NONE;
}

/* The tiles and zmm registers of an AMX op, a bit for each. An accumulator is both read and written. */
typedef struct te_amx_use {
  uint32_t zmm_read, zmm_written;
  uint8_t tiles_read, tiles_written;
} te_amx_use;

/* With a constant form and action, this is a shift for each register. */
__attribute__((always_inline)) static inline te_amx_use te_form_use(te_form form, te_op_action action,
                                                                    const te_amx_operands *amx) {
  te_amx_use use = {.tiles_written = action == TE_ACTION_CONFIGURE ? (1U << TE_TILES) - 1 : 0};
  TE_EACH_OPERAND(operand, form) {
    if (operand->kind == TE_AMX_OPERAND_TILE) {
      const uint8_t bit = (uint8_t)(1U << amx->numbers[operand->field] % 32);
      if (operand->use & TE_USE_READ) use.tiles_read |= bit;
      if (operand->use & TE_USE_WRITE) use.tiles_written |= bit;
    } else if (operand->kind == TE_AMX_OPERAND_ZMM) {
      const uint32_t bit = 1U << amx->numbers[operand->field] % TE_ZMM_COUNT;
      if (operand->use & TE_USE_READ) use.zmm_read |= bit;
      if (operand->use & TE_USE_WRITE) use.zmm_written |= bit;
    }
  }
  return use;
}

/* What the op will use if it completes. An Xe op uses none of these: see te_xe_register_use. */
te_amx_use te_amx_use_of(const te_op *op);

/* Removes the lowest register from a mask that is not empty, and returns its number. */
static inline uint32_t te_take_register(uint32_t *mask) {
  const uint32_t number = (uint32_t)__builtin_ctz(*mask);
  *mask &= *mask - 1;
  return number;
}

#endif
