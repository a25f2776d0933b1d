/* The builtins about work-items and their groups: ids, barriers, shuffles and reductions; and printf.
 */
#include "kernel/lower/lower.h"
#include "kernel/run/collectives.h"

LLVMValueRef te_ask(te_ir *ir, const char *name, LLVMValueRef dimension, LLVMTypeRef type) {
  static const struct {
    const char *name;
    te_query query;
  } queries[] = {{"global_id", TE_QUERY_GLOBAL_ID},
                 {"local_id", TE_QUERY_LOCAL_ID},
                 {"group_id", TE_QUERY_GROUP_ID},
                 {"global_size", TE_QUERY_GLOBAL_SIZE},
                 {"local_size", TE_QUERY_LOCAL_SIZE},
                 {"enqueued_local_size", TE_QUERY_ENQUEUED_LOCAL_SIZE},
                 {"num_groups", TE_QUERY_GROUP_COUNT},
                 {"global_offset", TE_QUERY_GLOBAL_OFFSET},
                 {"work_dim", TE_QUERY_DIMENSIONS},
                 {"global_linear_id", TE_QUERY_GLOBAL_LINEAR_ID},
                 {"local_linear_id", TE_QUERY_LOCAL_LINEAR_ID},
                 {"sub_group_id", TE_QUERY_SUB_GROUP_ID},
                 {"sub_group_local_id", TE_QUERY_LANE},
                 {"sub_group_size", TE_QUERY_SUB_GROUP_SIZE},
                 {"max_sub_group_size", TE_QUERY_MAX_SUB_GROUP_SIZE},
                 {"num_sub_groups", TE_QUERY_SUB_GROUP_COUNT},
                 {"enqueued_num_sub_groups", TE_QUERY_ENQUEUED_SUB_GROUP_COUNT}};
  for (size_t i = 0; i < TE_COUNT(queries); i++) {
    if (strcmp(name, queries[i].name) != 0) continue;
    LLVMValueRef arguments[] = {te_ir_integer(ir, ir->i32, queries[i].query),
                                dimension ? dimension : LLVMConstNull(ir->i32)};
    LLVMValueRef answer = te_ir_hook(ir, (te_host_fn *)te_item_asks, ir->i64, 2, arguments);
    /* A work-item always gets the same answer, so the call may leave a loop. The value 0 is memory(none). */
    LLVMAddCallSiteAttribute(answer, LLVMAttributeFunctionIndex, te_ir_attribute(ir, "memory"));
    LLVMAddCallSiteAttribute(answer, LLVMAttributeFunctionIndex, te_ir_attribute(ir, "willreturn"));
    return LLVMBuildIntCast2(ir->builder, answer, type, false, "");
  }
  return NULL;
}

static LLVMValueRef lower_query(te_builtin *call, const char *name) {
  if (call->count > 1 || LLVMGetTypeKind(call->result) != LLVMIntegerTypeKind ||
      (call->count && te_builtin_type(call, 0) != call->ir->i32))
    return NULL;
  return te_ask(call->ir, name, call->count ? call->arguments[0] : NULL, call->result);
}

/* A barrier's scope says nothing of local memory. */
static LLVMValueRef flags_in_scope(te_builtin *call) {
  LLVMBuilderRef builder = call->builder;
  LLVMValueRef flags = call->arguments[0];
  LLVMValueRef global =
      LLVMBuildAnd(builder, flags, te_ir_integer(call->ir, call->ir->i32, TE_FENCE_GLOBAL), "");
  LLVMValueRef moved = LLVMBuildMul(
      builder, global,
      te_ir_integer(call->ir, call->ir->i32, TE_FENCE_GLOBAL_FOR_LANES / TE_FENCE_GLOBAL + 1), "");
  LLVMValueRef is_narrow =
      LLVMBuildICmp(builder, LLVMIntEQ, call->arguments[1],
                    te_ir_integer(call->ir, call->ir->i32, TE_MEMORY_SCOPE_SUB_GROUP), "");
  return LLVMBuildSelect(builder, is_narrow, LLVMBuildXor(builder, flags, moved, ""), flags, "");
}

/* Its one operand is the flags. Waiting for a copy orders both kinds of memory. */
static LLVMValueRef wait_at_barrier(te_builtin *call, te_scope scope) {
  if (te_builtin_is(call, "wait_group_events", 2) || call->count == 0)
    call->arguments[0] = te_ir_integer(call->ir, call->ir->i32, TE_FENCE_LOCAL | TE_FENCE_GLOBAL);
  else if (call->count == 2 && te_builtin_type(call, 0) == call->ir->i32 &&
           te_builtin_type(call, 1) == call->ir->i32)
    call->arguments[0] = flags_in_scope(call);
  call->count = 1;
  return te_builtin_type(call, 0) == call->ir->i32 && te_builtin_call_site(call)
             ? te_builtin_wait(call, scope, NULL)
             : NULL;
}

static LLVMValueRef lower_barrier(te_builtin *call) {
  static const struct {
    const char *name;
    te_scope scope;
  } barriers[] = {{"barrier", TE_SCOPE_WORK_GROUP},
                  {"work_group_barrier", TE_SCOPE_WORK_GROUP},
                  {"wait_group_events", TE_SCOPE_WORK_GROUP},
                  {"sub_group_barrier", TE_SCOPE_SUB_GROUP},
                  {"intel_work_group_barrier_arrive", TE_SCOPE_SPLIT_ARRIVE},
                  {"intel_work_group_barrier_wait", TE_SCOPE_SPLIT_WAIT}};
  for (size_t i = 0; i < TE_COUNT(barriers) && call->result == call->ir->void_type; i++)
    if (strcmp(call->name, barriers[i].name) == 0) return wait_at_barrier(call, barriers[i].scope);
  return NULL;
}

static bool are_integers_from(const te_builtin *call, uint32_t first) {
  for (uint32_t i = first; i < call->count; i++)
    if (LLVMGetTypeKind(te_builtin_type(call, i)) != LLVMIntegerTypeKind) return false;
  return true;
}

static LLVMValueRef lower_shuffle(te_builtin *call, const char *name) {
  static const struct {
    const char *name;
    te_shuffle shuffle;
    uint32_t values, integers; /* its arguments, in that order */
  } forms[] = {{"shuffle", TE_SHUFFLE_INDEX, 1, 1},        {"shuffle_xor", TE_SHUFFLE_XOR, 1, 1},
               {"shuffle_up", TE_SHUFFLE_UP, 1, 1},        {"shuffle_up", TE_SHUFFLE_UP, 2, 1},
               {"shuffle_down", TE_SHUFFLE_DOWN, 1, 1},    {"shuffle_down", TE_SHUFFLE_DOWN, 2, 1},
               {"rotate", TE_SHUFFLE_ROTATE, 1, 1},        {"clustered_rotate", TE_SHUFFLE_ROTATE, 1, 2},
               {"broadcast_first", TE_SHUFFLE_FIRST, 1, 0}};
  for (size_t i = 0; i < TE_COUNT(forms); i++) {
    if (strcmp(name, forms[i].name) != 0 || call->count != forms[i].values + forms[i].integers) continue;
    if (te_builtin_type(call, forms[i].values - 1) != call->result ||
        !are_integers_from(call, forms[i].values) || !te_builtin_call_site(call))
      return NULL;
    call->call_site.shuffle = forms[i].shuffle;
    return te_builtin_wait(call, TE_SCOPE_ACTIVE_LANES, te_run_shuffle);
  }
  return NULL;
}

static LLVMValueRef reduce(te_builtin *call, te_scope scope, te_combiner combiner, te_scan scan) {
  if (call->count > 2 || !are_integers_from(call, 1) ||
      (te_is_float(call->result) && combiner >= TE_COMBINE_AND) || !te_builtin_call_site(call))
    return NULL;
  call->call_site.reduction.combiner = combiner;
  call->call_site.reduction.scan = scan;
  return te_builtin_wait(call, scope, te_run_reduction);
}

/* Any value but 0 is true, and a true result is 1. */
static LLVMValueRef reduce_truth(te_builtin *call, te_scope scope, te_combiner combiner, te_scan scan) {
  if (!te_is_integer(call->result)) return NULL;
  LLVMValueRef is_true = LLVMBuildIsNotNull(call->builder, call->arguments[0], "");
  call->arguments[0] = LLVMBuildZExt(call->builder, is_true, call->result, "");
  LLVMValueRef bits = reduce(call, scope, combiner, scan);
  return bits ? LLVMBuildAnd(call->builder, bits, te_ir_integer(call->ir, call->result, 1), "") : NULL;
}

static LLVMValueRef lower_reduction(te_builtin *call, const char *name, te_scope scope) {
  static const char *const combiners[] = {
      [TE_COMBINE_ADD] = "add", [TE_COMBINE_MUL] = "mul", [TE_COMBINE_MIN] = "min", [TE_COMBINE_MAX] = "max",
      [TE_COMBINE_AND] = "and", [TE_COMBINE_OR] = "or",   [TE_COMBINE_XOR] = "xor"};
  if (strcmp(name, "all") == 0) return reduce_truth(call, scope, TE_COMBINE_AND, TE_SCAN_NONE);
  if (strcmp(name, "any") == 0) return reduce_truth(call, scope, TE_COMBINE_OR, TE_SCAN_NONE);
  te_scan scan = TE_SCAN_NONE;
  if (te_skip(&name, "scan_inclusive_"))
    scan = TE_SCAN_INCLUSIVE;
  else if (te_skip(&name, "scan_exclusive_"))
    scan = TE_SCAN_EXCLUSIVE;
  else if (!te_skip(&name, "reduce_"))
    return NULL;
  const bool logical = te_skip(&name, "logical_");
  for (size_t i = 0; i < TE_COUNT(combiners); i++)
    if (strcmp(name, combiners[i]) == 0)
      return (logical ? reduce_truth : reduce)(call, scope, (te_combiner)i, scan);
  return NULL;
}

static LLVMValueRef lower_broadcast(te_builtin *call, te_scope scope) {
  if (call->count < 2 || call->count > (scope == TE_SCOPE_WORK_GROUP ? 4 : 2) ||
      !are_integers_from(call, 1) || !te_builtin_call_site(call))
    return NULL;
  return te_builtin_wait(call, scope, te_run_broadcast);
}

static LLVMValueRef lower_exchange(te_builtin *call, const char *name, te_scope scope) {
  if (call->count == 0 || te_builtin_type(call, 0) != call->result) return NULL;
  if (scope == TE_SCOPE_SUB_GROUP) {
    LLVMValueRef shuffled = lower_shuffle(call, name);
    if (shuffled) return shuffled;
    if (te_skip(&name, "clustered_") || te_skip(&name, "non_uniform_")) scope = TE_SCOPE_ACTIVE_LANES;
  }
  return strcmp(name, "broadcast") == 0 ? lower_broadcast(call, scope) : lower_reduction(call, name, scope);
}

static LLVMValueRef lower_printf(te_builtin *call) {
  for (uint32_t i = 1; i < call->count; i++)
    if (te_builtin_type(call, i) == call->ir->i1)
      call->arguments[i] = LLVMBuildZExt(call->builder, call->arguments[i], call->ir->i32, "");
  if (call->count == 0 || !te_builtin_call_site(call)) return NULL;
  return te_builtin_hook(call, (te_host_fn *)te_item_prints, call->ir->i32);
}

LLVMValueRef te_lower_group(te_builtin *call) {
  const char *name = call->name;
  if (te_skip(&name, "get_")) return lower_query(call, name);
  if (strstr(name, "barrier") || te_builtin_is(call, "wait_group_events", 2)) return lower_barrier(call);
  if (strcmp(name, "printf") == 0) return lower_printf(call);
  if (te_skip(&name, "work_group_")) return lower_exchange(call, name, TE_SCOPE_WORK_GROUP);
  te_skip(&name, "intel_");
  return te_skip(&name, "sub_group_") ? lower_exchange(call, name, TE_SCOPE_SUB_GROUP) : NULL;
}
