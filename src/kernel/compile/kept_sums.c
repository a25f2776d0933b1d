/* Keeps the accumulators of a loop as register images, so that they are not transposed twice in every turn.
 * Each lane owns its column of an image: it writes that before the loop and reads it afterwards. */
#include "kernel/compile/members.h"
#include "kernel/run/collectives.h"
#include "kernel/run/xe_steps.h"

enum { C_OPERAND = 2, UNIT_BYTES = 4 };

typedef struct loop {
  te_ir *ir;
  LLVMBasicBlockRef body, exit;
  te_kept_sums *kept;
  uint32_t bytes; /* kept so far */
} loop;

static bool has_one_use(LLVMValueRef value) {
  LLVMUseRef use = LLVMGetFirstUse(value);
  return use && !LLVMGetNextUse(use);
}

/* NULL unless the block is a loop with an exit of its own. A function that it calls might keep sums too. */
static LLVMBasicBlockRef exit_of(LLVMBasicBlockRef block) {
  LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
  if (LLVMGetNumSuccessors(branch) != 2) return NULL;
  const unsigned back = LLVMGetSuccessor(branch, 1) == block;
  LLVMBasicBlockRef exit = LLVMGetSuccessor(branch, !back);
  if (LLVMGetSuccessor(branch, back) != block || !has_one_use(LLVMBasicBlockAsValue(exit))) return NULL;
  for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
    if (te_ir_calls_program(at)) return NULL;
  return exit;
}

/* Only dwords are kept, so that the columns of lanes in different loops cannot overlap. */
static bool sums_dwords(const loop *in, LLVMValueRef value) {
  const te_call_site *call_site = te_member_site(in->ir, value);
  if (!call_site || call_site->execute != te_run_dpas || LLVMGetInstructionParent(value) != in->body)
    return false;
  const te_dpas_sizes sizes = te_dpas_sizes_of(&call_site->dpas);
  const uint32_t bytes = te_ir_components(LLVMTypeOf(value)) * UNIT_BYTES;
  return LLVMTypeOf(value) == LLVMTypeOf(LLVMGetOperand(value, C_OPERAND)) &&
         call_site->result.bytes == bytes && sizes.c == bytes * in->ir->lanes && sizes.d == sizes.c;
}

/* The DPAS that takes `phi` as its C and leads, through the C of others, to `last`; or NULL. */
static LLVMValueRef first_of_chain(const loop *in, LLVMValueRef phi, LLVMValueRef last) {
  for (LLVMValueRef at = last; LLVMIsACallInst(at) && sums_dwords(in, at); at = LLVMGetOperand(at, C_OPERAND))
    if (LLVMGetOperand(at, C_OPERAND) == phi) return at;
  return NULL;
}

/* Writes the lane's column of the newest image from `value`, or reads it into a value of that type. */
static LLVMValueRef move_column(const loop *in, LLVMValueRef before, LLVMValueRef value, bool writes) {
  te_ir *ir = in->ir;
  LLVMPositionBuilderBefore(ir->builder, before);
  LLVMTypeRef type = LLVMTypeOf(value);
  LLVMValueRef column = te_ir_hook(ir, (te_host_fn *)te_item_column, ir->pointer, 0, &value);
  LLVMValueRef read = LLVMGetPoison(type);
  for (uint32_t i = 0; i < te_ir_components(type); i++) {
    LLVMValueRef unit = te_ir_offset(ir, column, in->bytes + i * UNIT_BYTES * ir->lanes);
    if (writes)
      te_ir_store(ir, te_ir_get(ir, value, i), unit);
    else
      read = te_ir_set(ir, read, i, te_ir_load(ir, te_ir_scalar(type), unit));
  }
  return read;
}

/* What follows the loop reads the image instead of `last`. */
static void read_after(const loop *in, LLVMValueRef last) {
  LLVMValueRef start;
  while (LLVMIsAPHINode(start = LLVMGetFirstInstruction(in->exit))) {
    LLVMReplaceAllUsesWith(start, LLVMGetIncomingValue(start, 0));
    LLVMInstructionEraseFromParent(start);
  }
  LLVMValueRef read = move_column(in, start, last, false);
  LLVMReplaceAllUsesWith(last, read);
  for (LLVMValueRef at = LLVMGetFirstInstruction(in->body); at; at = LLVMGetNextInstruction(at))
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(at); i++)
      if (LLVMGetOperand(at, i) == read) LLVMSetOperand(at, i, last);
}

static void keep(loop *in, LLVMValueRef phi) {
  if (LLVMCountIncoming(phi) != 2 || !has_one_use(phi)) return;
  const unsigned back = LLVMGetIncomingBlock(phi, 1) == in->body;
  LLVMValueRef last = LLVMGetIncomingValue(phi, back), first = first_of_chain(in, phi, last);
  const uint32_t bytes = first ? te_dpas_sizes_of(&te_member_site(in->ir, last)->dpas).d : 0;
  if (!first || in->bytes + bytes > TE_KEPT_BYTES) return;
  move_column(in, LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(phi, !back)),
              LLVMGetIncomingValue(phi, !back), true);
  LLVMSetOperand(first, C_OPERAND, LLVMGetPoison(LLVMTypeOf(phi)));
  LLVMInstructionEraseFromParent(phi);
  read_after(in, last);
  in->bytes += bytes;
  in->ir->exhausted |= !te_map_put(&in->kept->c, (uintptr_t)first, (te_map_value){in->bytes}) ||
                       !te_map_put(&in->kept->d, (uintptr_t)last, (te_map_value){in->bytes});
}

void te_keep_sums(te_ir *ir, LLVMBasicBlockRef block, te_kept_sums *kept) {
  loop in = {ir, block, exit_of(block), kept, 0};
  for (LLVMValueRef phi = LLVMGetFirstInstruction(block), next; in.exit && LLVMIsAPHINode(phi); phi = next) {
    next = LLVMGetNextInstruction(phi);
    keep(&in, phi);
  }
}
