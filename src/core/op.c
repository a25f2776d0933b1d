/* The table of instructions. */
#include "core/op.h"

const te_op_info te_ops[TE_OPCODE_LIMIT] = {
#define TE_OP(NAME, mnemonic, form, feature, function, map, prefix, byte, imm_prefix, imm_byte, math, A, B)  \
  [TILEEMU_OP_##NAME] = {                                                                                    \
      mnemonic, TE_FORM_##form, TE_FEATURE_##feature, TE_PREFIX_##prefix, TE_PREFIX_##imm_prefix, map, byte, \
      imm_byte, TE_MATH_##math, TILEEMU_##A,          TILEEMU_##B},
#include "core/ops.def"
};
