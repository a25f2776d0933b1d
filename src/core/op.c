/* The table of instructions. */
#include "core/op.h"

const te_op_info te_ops[TE_OPCODE_LIMIT] = {
#define TE_OP(NAME, text, FORM, ACTION, FEATURE, function, ...)                                              \
  [TILEEMU_OP_##NAME] = {text, TE_FORM_##FORM, TE_ACTION_##ACTION, TE_FEATURE_##FEATURE, __VA_ARGS__},
#include "core/ops.def"
};

te_amx_use te_amx_use_of(const te_op *op) {
  return te_form_use(te_ops[op->opcode].form, te_ops[op->opcode].action, &op->amx);
}
