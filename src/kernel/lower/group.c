/* The builtins about work-items and their groups: ids, barriers, shuffles, reductions and votes; and printf.
 */
#include "kernel/lower/lower.h"
#include "kernel/run/collectives.h"

static LLVMValueRef lower_query(te_builtin *call, const char *name) {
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
  te_ir *ir = call->ir;
  if (call->count > 1 || !te_is_integer(call->result) || (call->count && te_builtin_type(call, 0) != ir->i32))
    return NULL;
  for (size_t i = 0; i < TE_COUNT(queries); i++) {
    if (strcmp(name, queries[i].name) != 0) continue;
    LLVMValueRef arguments[] = {te_ir_integer(ir, ir->i32, queries[i].query),
                                call->count ? call->arguments[0] : LLVMConstNull(ir->i32)};
    LLVMValueRef answer = te_ir_hook(ir, (te_host_fn *)te_item_asks, ir->i64, 2, arguments);
    /* A work-item always gets the same answer, so the call may leave a loop. The value 0 is memory(none). */
    LLVMAddCallSiteAttribute(answer, LLVMAttributeFunctionIndex, te_ir_attribute(ir, "memory"));
    LLVMAddCallSiteAttribute(answer, LLVMAttributeFunctionIndex, te_ir_attribute(ir, "willreturn"));
    return LLVMBuildIntCast2(call->builder, answer, call->result, false, "");
  }
  return NULL;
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
    if (strcmp(call->name, barriers[i].name) == 0) return te_builtin_wait(call, barriers[i].scope, NULL);
  return NULL;
}

static LLVMValueRef lower_shuffle(te_builtin *call, const char *name) {
  static const char *const names[] = {[TE_SHUFFLE_INDEX] = "shuffle", [TE_SHUFFLE_XOR] = "shuffle_xor",
                                      [TE_SHUFFLE_UP] = "shuffle_up", [TE_SHUFFLE_DOWN] = "shuffle_down",
                                      [TE_SHUFFLE_ROTATE] = "rotate", [TE_SHUFFLE_FIRST] = "broadcast_first"};
  if (call->count > 3 || (call->count == 3 && te_builtin_type(call, 1) != call->result)) return NULL;
  for (size_t i = 0; i < TE_COUNT(names); i++) {
    te_call_site *call_site = strcmp(name, names[i]) == 0 ? te_builtin_call_site(call) : NULL;
    if (!call_site) continue;
    call_site->shuffle = (te_shuffle)i;
    return te_builtin_wait(call, TE_SCOPE_ACTIVE_LANES, te_run_shuffle);
  }
  return NULL;
}

static LLVMValueRef reduce(te_builtin *call, te_scope scope, te_combiner combiner, te_scan scan) {
  te_call_site *call_site =
      call->count <= 2 && te_ir_components(call->result) == 1 ? te_builtin_call_site(call) : NULL;
  if (!call_site) return NULL;
  call_site->reduction.combiner = combiner;
  call_site->reduction.scan = scan;
  return te_builtin_wait(call, scope, te_run_reduction);
}

static void make_truth_value(te_builtin *call) {
  LLVMValueRef is_true = LLVMBuildIsNotNull(call->builder, call->arguments[0], "");
  call->arguments[0] = LLVMBuildZExt(call->builder, is_true, call->result, "");
}

static LLVMValueRef lower_reduction(te_builtin *call, const char *name, te_scope scope) {
  static const char *const combiners[] = {
      [TE_COMBINE_ADD] = "add", [TE_COMBINE_MUL] = "mul", [TE_COMBINE_MIN] = "min", [TE_COMBINE_MAX] = "max",
      [TE_COMBINE_AND] = "and", [TE_COMBINE_OR] = "or",   [TE_COMBINE_XOR] = "xor"};
  const bool all = strcmp(name, "all") == 0;
  if ((all || strcmp(name, "any") == 0) && call->result == call->ir->i32) {
    make_truth_value(call);
    return reduce(call, scope, all ? TE_COMBINE_AND : TE_COMBINE_OR, TE_SCAN_NONE);
  }
  te_scan scan = TE_SCAN_NONE;
  if (te_skip(&name, "scan_inclusive_"))
    scan = TE_SCAN_INCLUSIVE;
  else if (te_skip(&name, "scan_exclusive_"))
    scan = TE_SCAN_EXCLUSIVE;
  else if (!te_skip(&name, "reduce_"))
    return NULL;
  for (size_t i = 0; i < TE_COUNT(combiners); i++)
    if (strcmp(name, combiners[i]) == 0) return reduce(call, scope, (te_combiner)i, scan);
  return NULL;
}

static LLVMValueRef lower_exchange(te_builtin *call, const char *name, te_scope scope) {
  if (call->count == 0 || call->count > 4 || te_builtin_type(call, 0) != call->result) return NULL;
  if (scope == TE_SCOPE_SUB_GROUP && te_skip(&name, "clustered_"))
    return lower_reduction(call, name, TE_SCOPE_ACTIVE_LANES);
  if (scope == TE_SCOPE_SUB_GROUP && te_skip(&name, "non_uniform_")) scope = TE_SCOPE_ACTIVE_LANES;
  if (strcmp(name, "broadcast") == 0) {
    if (scope == TE_SCOPE_ACTIVE_LANES) return lower_shuffle(call, "shuffle");
    return te_builtin_call_site(call) ? te_builtin_wait(call, scope, te_run_broadcast) : NULL;
  }
  LLVMValueRef reduced = lower_reduction(call, name, scope);
  return reduced || scope == TE_SCOPE_WORK_GROUP ? reduced : lower_shuffle(call, name);
}

static LLVMValueRef lower_ballot(te_builtin *call) {
  if (call->result != LLVMVectorType(call->ir->i32, 4) || !te_builtin_call_site(call)) return NULL;
  return te_builtin_wait(call, TE_SCOPE_ACTIVE_LANES, te_run_ballot);
}

/* One lane is elected: the first that is there. */
static LLVMValueRef lower_elect(te_builtin *call) {
  if (call->result != call->ir->i32) return NULL;
  LLVMValueRef lane = lower_query(call, "sub_group_local_id");
  call->arguments[call->count++] = lane;
  LLVMValueRef is_first =
      LLVMBuildICmp(call->builder, LLVMIntEQ, lane, lower_shuffle(call, "broadcast_first"), "");
  return LLVMBuildZExt(call->builder, is_first, call->result, "");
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
  if (te_builtin_is(call, "sub_group_ballot", 1)) return lower_ballot(call);
  if (te_builtin_is(call, "sub_group_elect", 0)) return lower_elect(call);
  if (te_skip(&name, "work_group_")) return lower_exchange(call, name, TE_SCOPE_WORK_GROUP);
  te_skip(&name, "intel_");
  return te_skip(&name, "sub_group_") ? lower_exchange(call, name, TE_SCOPE_SUB_GROUP) : NULL;
}
