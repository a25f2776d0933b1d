/* An op: one instruction with its operands resolved. */
#ifndef TE_CORE_OP_H
#define TE_CORE_OP_H

#include "core/target.h"
#include "core/xe/op.h"
#include "num/amx.h"

enum { TE_OPCODE_LIMIT = TILEEMU_OP_SUDOTACCSAT + 1 };

/* Where an op came from: a key that only its front end can turn into a file and line. 0 is unknown. */
typedef uint64_t te_site;

/* Parsing, printing and encoding are written once for each form. */
typedef enum te_form {
  TE_FORM_BARE,      /* no operand */
  TE_FORM_CONFIG,    /* address */
  TE_FORM_TILE,      /* tile */
  TE_FORM_LOAD,      /* tile, address, stride */
  TE_FORM_STORE,     /* address, stride, tile */
  TE_FORM_MULTIPLY,  /* tile, a, b */
  TE_FORM_TWO_TILES, /* tile, a */
  TE_FORM_ROW,       /* zmm, tile, row */
  TE_FORM_DPAS,      /* this and all below are Xe forms */
  TE_FORM_BLOCK,
  TE_FORM_LANES,
  TE_FORM_MATRIX,
  TE_FORM_DOT
} te_form;

typedef struct te_amx_operands {
  uint64_t address;
  int64_t stride;
  uint64_t segment_base; /* with address32 only: added after each row's address wraps at 2^32 */
  uint8_t tile, a, b;
  uint8_t zmm, row;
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

/* A row of ops.def. `mnemonic` is NULL for an id that no instruction has. */
typedef struct te_op_info {
  const char *mnemonic;
  te_form form;
  te_feature feature;
  te_prefix prefix, imm_prefix;
  uint8_t map, byte, imm_byte;
  te_amx_math math;
  tileemu_type a_type, b_type;
} te_op_info;

extern const te_op_info te_ops[TE_OPCODE_LIMIT];

static inline bool te_opcode_valid(uint64_t id) {
  return id < TE_OPCODE_LIMIT && te_ops[id].mnemonic;
}

static inline bool te_opcode_is_xe(tileemu_opcode opcode) {
  return opcode >= TILEEMU_OP_DPAS;
}

#endif
