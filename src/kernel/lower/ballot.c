/* The builtins on masks of lanes, and the votes that are no reductions. A mask is a uint4, but no sub-group
 * has more lanes than its first component has bits. */
#include "kernel/lower/lower.h"
#include "kernel/run/collectives.h"

_Static_assert(TE_MAX_LANES <= 32, "a mask of lanes is one uint");

static LLVMValueRef own_lane(te_ir *ir) {
  return te_ask(ir, "sub_group_local_id", NULL, ir->i32);
}

/* The lanes that compare so with the caller's: "eq", "lt", "le", "gt" or "ge". "all" is those of a full
 * sub-group. */
static LLVMValueRef lanes_that_are(te_ir *ir, const char *relation) {
  LLVMBuilderRef builder = ir->builder;
  LLVMValueRef one = te_ir_integer(ir, ir->i32, 1), own = LLVMBuildShl(builder, one, own_lane(ir), "");
  LLVMValueRef unused = LLVMBuildSub(builder, te_ir_integer(ir, ir->i32, 32),
                                     te_ask(ir, "max_sub_group_size", NULL, ir->i32), "");
  LLVMValueRef all = LLVMBuildLShr(builder, LLVMConstAllOnes(ir->i32), unused, "");
  LLVMValueRef below = LLVMBuildSub(builder, own, one, ""), up_to = LLVMBuildOr(builder, below, own, "");
  const struct {
    const char *relation;
    LLVMValueRef mask;
  } masks[] = {{"all", all},
               {"eq", own},
               {"lt", below},
               {"le", up_to},
               {"gt", LLVMBuildXor(builder, all, up_to, "")},
               {"ge", LLVMBuildXor(builder, all, below, "")}};
  for (size_t i = 0; i < TE_COUNT(masks); i++)
    if (strcmp(relation, masks[i].relation) == 0) return masks[i].mask;
  return NULL;
}

static LLVMValueRef lower_mask(te_builtin *call, const char *name) {
  if (call->count != 0 || strlen(name) != strlen("eq_mask") || strcmp(name + 2, "_mask") != 0) return NULL;
  LLVMValueRef mask = lanes_that_are(call->ir, (char[]){name[0], name[1], 0});
  return mask ? te_ir_set(call->ir, LLVMConstNull(call->result), 0, mask) : NULL;
}

static LLVMValueRef bits_among(te_builtin *call, const char *relation) {
  return LLVMBuildAnd(call->builder, te_ir_get(call->ir, call->arguments[0], 0),
                      lanes_that_are(call->ir, relation), "");
}

static LLVMValueRef extract_bit(te_builtin *call) {
  te_ir *ir = call->ir;
  LLVMBuilderRef builder = call->builder;
  if (te_builtin_type(call, 1) != ir->i32) return NULL;
  LLVMValueRef index = LLVMBuildAnd(builder, call->arguments[1], te_ir_integer(ir, ir->i32, 127), "");
  LLVMValueRef word = LLVMBuildExtractElement(
      builder, call->arguments[0], LLVMBuildLShr(builder, index, te_ir_integer(ir, ir->i32, 5), ""), "");
  word = LLVMBuildLShr(builder, word, LLVMBuildAnd(builder, index, te_ir_integer(ir, ir->i32, 31), ""), "");
  return LLVMBuildAnd(builder, word, te_ir_integer(ir, ir->i32, 1), "");
}

/* These only look at the mask that they are given, so no lane waits for another. */
static LLVMValueRef read_mask(te_builtin *call) {
  static const struct {
    const char *name, *relation;
  } counts[] = {{"inverse_ballot", "eq"},
                {"ballot_bit_count", "all"},
                {"ballot_inclusive_scan", "le"},
                {"ballot_exclusive_scan", "lt"}};
  te_ir *ir = call->ir;
  for (size_t i = 0; i < TE_COUNT(counts); i++)
    if (te_builtin_is(call, counts[i].name, 1))
      return te_ir_intrinsic(ir, "llvm.ctpop", 1, (LLVMValueRef[]){bits_among(call, counts[i].relation)});
  if (te_builtin_is(call, "ballot_bit_extract", 2)) return extract_bit(call);
  const bool lowest = te_builtin_is(call, "ballot_find_lsb", 1);
  if (!lowest && !te_builtin_is(call, "ballot_find_msb", 1)) return NULL;
  LLVMValueRef zeros = te_ir_intrinsic(ir, lowest ? "llvm.cttz" : "llvm.ctlz", 2,
                                       (LLVMValueRef[]){bits_among(call, "all"), LLVMConstNull(ir->i1)});
  return lowest ? zeros : LLVMBuildSub(call->builder, te_ir_integer(ir, ir->i32, 31), zeros, "");
}

static LLVMValueRef vote(te_builtin *call, te_collective_fn *execute) {
  return te_builtin_call_site(call) ? te_builtin_wait(call, TE_SCOPE_ACTIVE_LANES, execute) : NULL;
}

/* One lane is elected: the first that is there. */
static LLVMValueRef lower_elect(te_builtin *call) {
  LLVMValueRef lane = own_lane(call->ir);
  call->arguments[call->count++] = lane;
  te_builtin_call_site(call)->shuffle = TE_SHUFFLE_FIRST;
  LLVMValueRef first = te_builtin_wait(call, TE_SCOPE_ACTIVE_LANES, te_run_shuffle);
  return LLVMBuildZExt(call->builder, LLVMBuildICmp(call->builder, LLVMIntEQ, lane, first, ""), call->result,
                       "");
}

LLVMValueRef te_lower_ballot(te_builtin *call) {
  LLVMTypeRef mask = LLVMVectorType(call->ir->i32, 4);
  if (te_skip(&call->name, "get_sub_group_"))
    return call->result == mask ? lower_mask(call, call->name) : NULL;
  if (!te_skip(&call->name, "sub_group_")) return NULL;
  if (te_builtin_is(call, "ballot", 1)) return call->result == mask ? vote(call, te_run_ballot) : NULL;
  if (call->result != call->ir->i32) return NULL;
  if (te_builtin_is(call, "elect", 0)) return lower_elect(call);
  if (te_builtin_is(call, "non_uniform_all_equal", 1)) return vote(call, te_run_all_equal);
  return call->count > 0 && te_builtin_type(call, 0) == mask ? read_mask(call) : NULL;
}
