/* SPIR-V's names for ids, barriers, shuffles and reductions, which Triton's LLVM IR has. The translator gives
 * these OpenCL's names itself. */
#include "kernel/spelling/spelling.h"

enum { SCOPE_WORK_GROUP = 2, SCOPE_SUB_GROUP = 3 };
enum { SEMANTICS_ORDERS = 0x1E };
enum { SEMANTICS_LOCAL = 0x100, SEMANTICS_GLOBAL = 0x200 }; /* CLK_*_MEM_FENCE, shifted up a byte */

static LLVMValueRef lower_query(te_builtin *call, const char *name) {
  static const char *const rows[][2] = {{"GlobalInvocationId", "get_global_id"},
                                        {"LocalInvocationId", "get_local_id"},
                                        {"WorkgroupId", "get_group_id"},
                                        {"GlobalSize", "get_global_size"},
                                        {"WorkgroupSize", "get_local_size"},
                                        {"NumWorkgroups", "get_num_groups"},
                                        {"GlobalOffset", "get_global_offset"},
                                        {"SubgroupId", "get_sub_group_id"},
                                        {"SubgroupLocalInvocationId", "get_sub_group_local_id"},
                                        {"SubgroupSize", "get_sub_group_size"},
                                        {"SubgroupMaxSize", "get_max_sub_group_size"},
                                        {"NumSubgroups", "get_num_sub_groups"}};
  for (size_t i = 0; i < TE_COUNT(rows); i++)
    if (strcmp(name, rows[i][0]) == 0) return te_lower_as(call, rows[i][1], call->count, call->arguments);
  return NULL;
}

static LLVMValueRef fence_flags(te_ir *ir, uint32_t semantics) {
  return te_ir_integer(ir, ir->i32, (semantics & (SEMANTICS_LOCAL | SEMANTICS_GLOBAL)) >> 8);
}

/* In the order of SPIR-V's. */
static const uint32_t opencl_scopes[] = {TE_MEMORY_SCOPE_ALL_DEVICES, TE_MEMORY_SCOPE_DEVICE,
                                         TE_MEMORY_SCOPE_WORK_GROUP, TE_MEMORY_SCOPE_SUB_GROUP,
                                         TE_MEMORY_SCOPE_WORK_ITEM};

/* Bits 1 to 4 of the semantics are OpenCL's orders 2 to 5. */
static LLVMValueRef lower_fence(te_builtin *call, uint32_t scope) {
  te_ir *ir = call->ir;
  uint32_t semantics = 0;
  if (scope >= TE_COUNT(opencl_scopes) || !te_builtin_constant(call, 1, &semantics)) return NULL;
  const LLVMValueRef arguments[] = {
      fence_flags(ir, semantics),
      te_ir_integer(ir, ir->i32, __builtin_ffs((int)(semantics & SEMANTICS_ORDERS))),
      te_ir_integer(ir, ir->i32, opencl_scopes[scope])};
  return te_lower_as(call, "atomic_work_item_fence", 3, arguments);
}

static LLVMValueRef lower_barrier(te_builtin *call, const char *name, uint32_t scope) {
  static const struct {
    const char *name;
    uint32_t scope;
    const char *opencl;
  } rows[] = {{"", SCOPE_WORK_GROUP, "work_group_barrier"},
              {"", SCOPE_SUB_GROUP, "sub_group_barrier"},
              {"ArriveINTEL", SCOPE_WORK_GROUP, "intel_work_group_barrier_arrive"},
              {"WaitINTEL", SCOPE_WORK_GROUP, "intel_work_group_barrier_wait"}};
  uint32_t semantics = 0, memory = 0;
  if (!te_builtin_constant(call, 2, &semantics)) return NULL;
  if (!te_builtin_constant(call, 1, &memory) || memory >= TE_COUNT(opencl_scopes)) memory = SCOPE_WORK_GROUP;
  const LLVMValueRef arguments[] = {fence_flags(call->ir, semantics),
                                    te_ir_integer(call->ir, call->ir->i32, opencl_scopes[memory])};
  for (size_t i = 0; i < TE_COUNT(rows); i++)
    if (strcmp(name, rows[i].name) == 0 && scope == rows[i].scope)
      return te_lower_as(call, rows[i].opencl, 2, arguments);
  return NULL;
}

/* The operands are a scope, an operation, a value and, for the operation ClusteredReduce, a size. */
static LLVMValueRef lower_reduction(te_builtin *call, const char *name, const char *group, bool uniform) {
  static const char *const rows[][2] = {
      {"IAdd", "add"},       {"FAdd", "add"},       {"IMul", "mul"},       {"FMul", "mul"},
      {"SMin", "min"},       {"UMin", "min"},       {"FMin", "min"},       {"SMax", "max"},
      {"UMax", "max"},       {"FMax", "max"},       {"BitwiseAnd", "and"}, {"BitwiseOr", "or"},
      {"BitwiseXor", "xor"}, {"LogicalAnd", "and"}, {"LogicalOr", "or"},   {"LogicalXor", "xor"}};
  static const char *const operations[] = {"reduce", "scan_inclusive", "scan_exclusive", "reduce"};
  uint32_t operation = 0;
  if (!te_builtin_constant(call, 1, &operation) || operation >= TE_COUNT(operations) ||
      call->count != (operation == 3 ? 4 : 3))
    return NULL;
  for (size_t i = 0; i < TE_COUNT(rows); i++) {
    if (strcmp(name, rows[i][0]) != 0) continue;
    char opencl[64];
    snprintf(opencl, sizeof opencl, "%s_%s%s_%s", group,
             operation == 3 ? "clustered_"
             : uniform      ? ""
                            : "non_uniform_",
             operations[operation], rows[i][1]);
    te_builtin other = te_builtin_instead(call, opencl, call->result, call->count - 2, call->arguments + 2);
    other.unsigned_mask = name[0] == 'U';
    return te_lower_call(&other);
  }
  return NULL;
}

static LLVMValueRef lower_exchange(te_builtin *call, const char *name, uint32_t scope) {
  static const char *const shuffles[][2] = {{"Shuffle", "sub_group_shuffle"},
                                            {"ShuffleXor", "sub_group_shuffle_xor"},
                                            {"ShuffleUp", "sub_group_shuffle_up"},
                                            {"ShuffleDown", "sub_group_shuffle_down"},
                                            {"Broadcast", "sub_group_non_uniform_broadcast"},
                                            {"BroadcastFirst", "sub_group_broadcast_first"}};
  const bool uniform = !te_skip(&name, "NonUniform");
  if (scope == SCOPE_WORK_GROUP && uniform) return lower_reduction(call, name, "work_group", true);
  if (scope != SCOPE_SUB_GROUP) return NULL;
  for (size_t i = 0; i < TE_COUNT(shuffles); i++)
    if (strcmp(name, shuffles[i][0]) == 0)
      return te_lower_as(call, shuffles[i][1], call->count - 1, call->arguments + 1);
  return lower_reduction(call, name, "sub_group", uniform);
}

/* OpenCL's collectives take no Booleans. */
static LLVMValueRef lower_exchange_of_truth(te_builtin *call, const char *name, uint32_t scope) {
  te_builtin wide = te_builtin_instead(call, call->name, call->ir->i32, call->count, call->arguments);
  for (uint32_t i = 0; i < wide.count; i++)
    if (te_builtin_type(call, i) == call->ir->i1)
      wide.arguments[i] = LLVMBuildZExt(call->builder, call->arguments[i], wide.result, "");
  LLVMValueRef value = lower_exchange(&wide, name, scope);
  return value ? LLVMBuildTrunc(call->builder, value, call->result, "") : NULL;
}

LLVMValueRef te_lower_spirv_group(te_builtin *call, const char *name) {
  uint32_t scope = 0;
  if (te_skip(&name, "BuiltIn")) return lower_query(call, name);
  if (!te_builtin_constant(call, 0, &scope)) return NULL;
  if (te_skip(&name, "ControlBarrier")) return lower_barrier(call, name, scope);
  if (strcmp(name, "MemoryBarrier") == 0) return lower_fence(call, scope);
  if (!te_skip(&name, "Group")) return NULL;
  return (call->result == call->ir->i1 ? lower_exchange_of_truth : lower_exchange)(call, name, scope);
}
